"""The `.alm` container. docs/container.md describes the format."""

MAGIC = b"\x89ALM\r\n\x1a\n"
