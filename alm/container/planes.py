"""An array as planes: the lowest byte of every element, then the next, then single bits.

Like bytes then lie together, which is what a compressor needs, and unused high bits are not kept.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from alm.runtime.arrays import Array, Bytes

_LEVEL = 3
_READ = 1 << 22


def split(array: Array, compress: bool) -> Iterator[tuple[int, bytes]]:
    """Each plane's width in bits, and its content, lowest first."""
    unsigned = array.view(f"u{array.itemsize}")
    bits = int(unsigned.max(initial=0)).bit_length()
    whole = -(-bits // 8) if compress else bits // 8
    columns = _columns(array)
    for byte in range(whole):
        plane = columns[:, byte].tobytes()
        yield 8, _compressed(plane) if compress else plane
    for bit in range(bits - 8 * whole):
        yield 1, np.packbits(columns[:, whole] >> bit & 1).tobytes()


def join(planes: Sequence[tuple[int, Bytes]], compressed: bool, out: Array) -> None:
    """Fill a zeroed array from its planes. Raises ValueError if they do not fit it."""
    columns, at = _columns(out), 0
    for bits, plane in planes:
        if bits == 1:
            columns[:, at // 8] |= np.unpackbits(plane)[: len(out)] << at % 8
        elif compressed:
            _decompress(plane, columns[:, at // 8])
        else:
            columns[:, at // 8] = plane
        at += bits


def _columns(array: Array) -> Bytes:
    return array.view(np.uint8).reshape(len(array), array.itemsize)


def _compressed(plane: bytes) -> bytes:
    from zstandard import ZstdCompressionParameters, ZstdCompressor

    # Short matches in noisy planes cost more than the literals that they replace.
    parameters = ZstdCompressionParameters.from_level(_LEVEL, source_size=len(plane), min_match=7)
    return ZstdCompressor(compression_params=parameters).compress(plane)


def _decompress(frame: Bytes, out: Bytes) -> None:
    """Whatever size the frame claims, no more is unpacked than `out` takes."""
    from zstandard import ZstdDecompressor, ZstdError

    reader = ZstdDecompressor().stream_reader(frame.data)
    try:
        for start in range(0, len(out), _READ):
            part = out[start : start + _READ]
            if len(data := reader.read(len(part))) != len(part):
                raise ValueError("a compressed array is too short")
            part[:] = np.frombuffer(data, np.uint8)
    except ZstdError as error:
        raise ValueError(str(error)) from error
