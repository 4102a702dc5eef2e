"""The command line: a thin layer on the Python API."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from alm.runtime.errors import AlmError, SkippedError, UsageError
lazy from alm.cli import terminal
lazy from alm.cli.app import build_app
lazy from alm.cli.configuration import from_environment
lazy from alm.cli.legacy import run_old_style

# Each command's module. Only the one in use is imported, which keeps start-up short.
COMMANDS: dict[str, str] = {
    "train": "train",
    "merge": "merge",
    "forget": "train",
    "smooth": "export",
    "export": "export",
    "prune": "reshape",
    "sweep": "reshape",
    "repair": "reshape",
    "edit": "reshape",
    "mix": "reshape",
    "ppl": "ppl",
    "check": "matching",
    "counts": "matching",
    "find": "matching",
    "predict": "predict",
    "generate": "predict",
    "weights": "model_types",
    "classes": "model_types",
    "classlm": "model_types",
    "expand": "model_types",
    "skips": "model_types",
    "fixcase": "revise",
    "correct": "revise",
    "disambig": "revise",
    "segment": "revise",
    "rescore": "rescore",
    "info": "inspect",
    "verify": "inspect",
    "sql": "inspect",
    "tokenize": "tokenize",
    "detokenize": "tokenize",
}
# The headings of the help, each under the first command that it covers.
SECTIONS = {
    "train": "Build a model",
    "prune": "Make a model from others",
    "ppl": "Ask a model",
    "weights": "Other types of model",
    "fixcase": "Improve a text",
    "info": "Inspect a model",
    "tokenize": "Text without a model",
}
_OWN_OPTIONS = ("-h", "--help", "-V", "--version", "--install-completion", "--show-completion")


def _is_old_style(arguments: Sequence[str]) -> bool:
    """ANYKS ALM has no commands: options alone say what to do, even from the environment."""
    if arguments:
        return arguments[0].startswith("-") and arguments[0] not in _OWN_OPTIONS
    return "_ALM_COMPLETE" not in os.environ and bool(from_environment(["method", "r-json"]))


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    with terminal.attached():
        try:
            if _is_old_style(arguments):
                run_old_style(arguments)
            else:
                named = arguments and arguments[0] in COMMANDS
                build_app(arguments[:1] if named else COMMANDS)(list(arguments), prog_name="alm")
        except SystemExit as stop:
            return int(stop.code or 0)
        except SkippedError as error:
            for reason in error.reasons:
                terminal.complain(reason)
            return 1
        except AlmError as error:
            notes = (f" ({note})" for note in getattr(error, "__notes__", ()))
            terminal.complain("".join([str(error), *notes]))
            return 2 if isinstance(error, UsageError) else 1
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:  # the reader has gone, as `head` does; nothing more can be flushed
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except OSError as error:
            terminal.complain(": ".join(str(p) for p in (error.filename, error.strerror) if p))
            return 1
        except MemoryError:
            terminal.complain("out of memory")
            return 1
    return 0


def run() -> None:
    """The `alm` program: `main`, in a process that is tuned for it."""
    # alm does no linear algebra, and starting OpenBLAS's threads is a third of numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run makes many lasting objects and few cycles, so tracing them is time lost.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A closed stream is as good as an empty one.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115 - for the whole run
    sys.exit(main())
