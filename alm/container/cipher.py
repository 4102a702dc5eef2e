"""AES-GCM over a stream, in segments that cannot be changed, moved, dropped or added."""

import hashlib
import os
import unicodedata
from typing import Any, BinaryIO

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from alm.runtime import memory
from alm.runtime.arrays import Bytes

SEGMENT = 1 << 20
# The format's version fixes the cost, so that no file can ask for more: 128 MiB.
_SCRYPT = {"n": 1 << 17, "r": 8, "p": 1}
_TAG = 16


def new_encryption(bits: int) -> dict[str, Any]:
    """The header's `encryption`, with a fresh salt and nonce."""
    return {"bits": bits, "salt": os.urandom(16).hex(), "nonce": os.urandom(8).hex()}


class Cipher:
    """`head` is all that precedes the segments in the file. Each segment authenticates it."""

    def __init__(self, password: str, encryption: dict[str, Any], head: bytes) -> None:
        if encryption["bits"] not in (128, 192, 256):
            raise ValueError("no such key size")
        secret = unicodedata.normalize("NFC", password).encode("utf-8", "surrogateescape")
        derivation = Scrypt(bytes.fromhex(encryption["salt"]), encryption["bits"] // 8, **_SCRYPT)
        self._aes = AESGCM(derivation.derive(secret))
        self._nonce = bytes.fromhex(encryption["nonce"])
        self._head = hashlib.sha256(head).digest()

    def seal(self, number: int, segment: bytes, last: bool) -> bytes:
        return self._aes.encrypt(self._nonce + number.to_bytes(4), segment, self._bound(last))

    def open(self, sealed: memoryview) -> Bytes:
        """All the segments, decrypted into memory. Raises ValueError unless they are authentic."""
        starts = range(0, len(sealed), SEGMENT + _TAG)
        plain = memory.empty(len(sealed) - _TAG * len(starts), np.uint8)
        for number, start in enumerate(starts):
            nonce, bound = self._nonce + number.to_bytes(4), self._bound(start == starts[-1])
            try:
                segment = self._aes.decrypt(nonce, sealed[start : start + SEGMENT + _TAG], bound)
            except InvalidTag:
                raise ValueError("not authentic") from None
            plain[number * SEGMENT :][:SEGMENT] = np.frombuffer(segment, np.uint8)
        return plain

    def _bound(self, last: bool) -> bytes:
        return self._head + bytes([last])


class Sealing:
    """Encrypts what is written to it, on the way to a stream."""

    def __init__(self, cipher: Cipher, stream: BinaryIO) -> None:
        self._cipher, self._stream = cipher, stream
        self._held, self._number = bytearray(), 0

    def write(self, data: memoryview) -> None:
        for start in range(0, len(data), SEGMENT):
            self._held += data[start : start + SEGMENT]
            if len(self._held) > SEGMENT:
                self._emit(last=False)

    def finish(self) -> None:
        self._emit(last=True)

    def _emit(self, last: bool) -> None:
        self._stream.write(self._cipher.seal(self._number, bytes(self._held[:SEGMENT]), last))
        del self._held[:SEGMENT]
        self._number += 1
