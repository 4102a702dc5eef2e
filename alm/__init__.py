"""N-gram language models from raw text, kept in one SQLite file."""

from alm.runtime.errors import AlmError as AlmError
from alm.runtime.errors import DataError as DataError
from alm.runtime.errors import SkippedError as SkippedError
from alm.runtime.errors import UsageError as UsageError
from alm.runtime.limits import configure as configure
lazy from alm.api.class_training import classlm as classlm
lazy from alm.api.gathering import gather as gather
lazy from alm.api.merging import merge as merge
lazy from alm.api.mixing import mix as mix
lazy from alm.api.model import Model as Model
lazy from alm.api.model import open as open
lazy from alm.api.outcome import Outcome as Outcome
lazy from alm.api.reshaping import repair as repair
lazy from alm.api.tokenize import Token as Token
lazy from alm.api.tokenize import detokenize as detokenize
lazy from alm.api.tokenize import detokenize_files as detokenize_files
lazy from alm.api.tokenize import tokenize as tokenize
lazy from alm.api.tokenize import tokenize_files as tokenize_files
lazy from alm.api.training import forget as forget
lazy from alm.api.training import train as train
lazy from alm.api.verifying import verify as verify
