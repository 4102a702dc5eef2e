"""The command line: a thin layer on the Python API."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from alm.runtime.errors import AlmError, SkippedError, UsageError

# Each command's module. Only the one in use is imported, which keeps start-up short.
COMMANDS = {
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


def main(arguments: Sequence[str] | None = None) -> int:
    from alm.cli import terminal
    from alm.cli.app import build_app

    arguments = sys.argv[1:] if arguments is None else arguments
    names = [arguments[0]] if arguments and arguments[0] in COMMANDS else list(COMMANDS)
    with terminal.attached():
        try:
            for name in names:
                import_module(f"alm.cli.{COMMANDS[name]}")
            build_app(names)(list(arguments), prog_name="alm")
        except SystemExit as stop:
            return int(stop.code or 0)
        except SkippedError as error:
            for reason in error.reasons:
                terminal.complain(reason)
            return 1
        except AlmError as error:
            terminal.complain(str(error))
            return 2 if isinstance(error, UsageError) else 1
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
    # Tracing numba's objects, as it loads and again at exit, would take a sixth of a large run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.exit(main())
