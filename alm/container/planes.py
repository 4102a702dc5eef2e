"""An array as planes: the lowest byte of every element, then the next, then single bits.

Like bytes then lie together, which is what a compressor needs, and unused high bits are not kept.
"""

from collections.abc import Iterator, Sequence
lazy from compression import zstd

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
    # Short matches in noisy planes cost more than the literals that they replace.
    parameter = zstd.CompressionParameter
    options: dict[int, int] = {parameter.compression_level: _LEVEL, parameter.min_match: 7}
    compressor = zstd.ZstdCompressor(options=options)
    compressor.set_pledged_input_size(len(plane))
    frame = memory.Column(np.uint8, len(plane) + len(plane) // 128 + 1024)
    for start in range(0, len(plane), _READ):
        piece = compressor.compress(plane[start : start + _READ].tobytes())
        frame.append(np.frombuffer(piece, np.uint8))
    frame.append(np.frombuffer(compressor.flush(), np.uint8))
    return frame.finish()


def _decompress(frame: Bytes, out: Bytes) -> None:
    """Whatever size the frame claims, no more is unpacked than `out` takes."""
    decompressor, pieces = zstd.ZstdDecompressor(), iter(memory.slices(len(frame)))
    done = 0
    try:
        while done < len(out):
            piece = next(pieces, None) if decompressor.needs_input else slice(0)
            if piece is None or decompressor.eof:
                raise ValueError("a compressed array is too short")
            data = decompressor.decompress(frame[piece].data, min(_READ, len(out) - done))
            out[done : done + len(data)] = np.frombuffer(data, np.uint8)
            done += len(data)
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from error
