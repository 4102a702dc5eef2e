"""JSON Lines: the text of one record."""

import json
import re

from alm.runtime.claims import Claim
from alm.runtime.errors import DataError


def record_text(line: bytes, field: str, name: str, number: int) -> bytes:
    """The record's text as whole lines. A dotted `field` may also name a key in a nested object."""
    if len(line) > 1 << 23:  # as strings, it takes up to four times its bytes, twice over
        Claim(f"{name}, line {number}: the record").resize(10 * len(line), f"{len(line):,} bytes")
    try:
        value = json.loads(line.decode())
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "nested too deeply or holding too long a number")
        raise DataError(f"{name}, line {number}: not a JSON record: {reason}") from None
    for key in [field] if isinstance(value, dict) and field in value else field.split("."):
        if not isinstance(value, dict) or key not in value:
            keys = (
                f"; it has {', '.join(map(repr, value))}"
                if value and isinstance(value, dict)
                else ""
            )
            raise DataError(f"{name}, line {number}: the record has no field {field!r}{keys}")
        value = value[key]
    if not isinstance(value, str | None):
        raise DataError(f"{name}, line {number}: the field {field!r} is not a string")
    try:
        text = (value or "").encode()
    except UnicodeEncodeError:
        # JSON allows half a surrogate pair, and crawls have them wherever an emoji was cut.
        text = re.sub("[\ud800-\udfff]", "\ufffd", value or "").encode()
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
