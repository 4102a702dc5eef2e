"""The command lines of ANYKS ALM, translated onto the Python API.

`table` lists the options, and `request` reads them. `methods` lists the methods: those of `models`
write a model, and those of `queries` and `tokens` print in the layouts of `layouts`.
"""

import json
import logging
import re
from collections.abc import Sequence

from alm.cli import terminal
from alm.cli.configuration import origins
from alm.cli.legacy.methods import METHODS
from alm.cli.legacy.request import Request
from alm.cli.legacy.table import OLD_NAMES
from alm.cli.legacy.usage import usage
from alm.runtime import report
from alm.runtime.errors import AlmError, UsageError
from alm.runtime.files import writing
from alm.runtime.limits import configure

_UNSAVED = ("bin-password", "r-json", "w-json")


def run_old_style(arguments: Sequence[str]) -> None:
    request = Request(arguments)
    if request.asks == "version":
        print(terminal.version())
    elif request.asks == "help":
        print(usage(request.get("method")))
    else:
        try:
            _run(request)
        except AlmError as error:
            if unseen := origins(request.given, "-"):
                error.add_note(unseen)
            raise


def _run(request: Request) -> None:
    method = request.get("method")
    shown = {"notices": not request.get("quiet"), "progress": bool(request.get("debug"))}
    terminal.direct(method or "", request.get("log"), request.paths(but=["log"]), **shown)
    report.logger.addFilter(_in_old_names)
    configure(**request.keywords("limits"))
    request.check_outputs()
    if out := request.get("w-json"):
        saved = {name: value for name, value in request.values.items() if name not in _UNSAVED}
        with writing(out) as stream:
            text = json.dumps(saved, ensure_ascii=False, indent=4) + "\n"
            stream.write(text.encode(errors="backslashreplace"))
    if method:
        with terminal.prompting():
            METHODS[method].run(request)
    elif not out:
        raise UsageError(f"give a -method: {', '.join(METHODS)}")


def _in_old_names(record: logging.LogRecord) -> bool:
    """The API's messages name options as the new commands do."""
    message = re.sub(
        r"--[a-z-]+", lambda flag: OLD_NAMES.get(flag[0], flag[0]), record.getMessage()
    )
    record.msg, record.args = message, ()
    return True
