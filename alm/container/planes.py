"""An array as planes: the lowest byte of every element, then the next, then single bits.

Like bytes then lie together, which is what a compressor needs, and unused high bits are not kept.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from alm.runtime import memory
from alm.runtime.arrays import Array, Bytes

_LEVEL = 3
_READ = 1 << 22


def split(array: Array, compress: bool) -> Iterator[tuple[int, Bytes]]:
    """Each plane's width in bits, and its content, lowest first."""
    unsigned = array.view(f"u{array.itemsize}")
    bits = int(unsigned.max(initial=0)).bit_length()
    whole = -(-bits // 8) if compress else bits // 8
    columns, stretches = _columns(array), memory.slices(len(array))
    for byte in range(whole):
        plane = columns[:, byte]
        yield 8, _compressed(plane) if compress else memory.concatenate([plane], np.uint8)
    for bit in range(bits - 8 * whole):
        pieces = (np.packbits(columns[at, whole] >> bit & 1) for at in stretches)
        yield 1, memory.concatenate(pieces, np.uint8, -(-len(array) // 8))


def join(planes: Sequence[tuple[int, Bytes]], compressed: bool, out: Array) -> None:
    """Fill a zeroed array from its planes. Raises ValueError if they do not fit it."""
    columns, at = _columns(out), 0
    for bits, plane in planes:
        if bits == 1:
            for own in memory.slices(len(out)):
                found = np.unpackbits(plane[own.start // 8 : -(-own.stop // 8)])
                columns[own, at // 8] |= found[: own.stop - own.start] << at % 8
        elif compressed:
            _decompress(plane, columns[:, at // 8])
        else:
            columns[:, at // 8] = plane
        at += bits


def _columns(array: Array) -> Bytes:
    return array.view(np.uint8).reshape(len(array), array.itemsize)


def _compressed(plane: Bytes) -> Bytes:
    from zstandard import ZstdCompressionParameters, ZstdCompressor

    # Short matches in noisy planes cost more than the literals that they replace.
    parameters = ZstdCompressionParameters.from_level(_LEVEL, source_size=len(plane), min_match=7)
    compressor = ZstdCompressor(compression_params=parameters).compressobj(len(plane))
    frame = memory.Column(np.uint8, len(plane) + len(plane) // 128 + 1024)
    for start in range(0, len(plane), _READ):
        piece = compressor.compress(plane[start : start + _READ].tobytes())
        frame.append(np.frombuffer(piece, np.uint8))
    frame.append(np.frombuffer(compressor.flush(), np.uint8))
    return frame.finish()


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
