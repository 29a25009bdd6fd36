# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes PNG files of each kind that PngSuite has, and reads those that libvips writes."""

import struct
import zlib

import cv2
import numpy as np

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), PALETTE: (1, 2, 4, 8)}
DEPTHS |= {GREY_ALPHA: (8, 16), RGBA: (8, 16)}
# The first column and row of each pass, and its steps
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def pack_row(samples, depth):
    if depth == 16:
        return samples.astype(">u2").tobytes()
    bits = np.unpackbits(samples.astype(np.uint8).reshape(-1, 1), axis=1)
    return np.packbits(bits[:, 8 - depth :]).tobytes()


def filter_rows(rows, pixel_size):
    """Uses the five filter types in turn."""
    above = np.zeros(len(rows[0]), int)
    for number, row in enumerate(np.frombuffer(each, np.uint8).astype(int) for each in rows):
        left, corner = (np.pad(each, (pixel_size, 0))[: len(row)] for each in (row, above))
        near = np.stack([left, above, corner])
        paeth = np.choose(np.abs(left + above - corner - near).argmin(axis=0), near)
        prediction = (0, left, above, (left + above) // 2, paeth)[number % 5]
        yield bytes([number % 5]) + ((row - prediction) % 256).astype(np.uint8).tobytes()
        above = row


def write(path, samples, color_type, depth, interlaced=False, chunks=()):
    """`samples` has the shape (height, width, channels). `chunks` are pairs of type and data."""
    height, width, channels = samples.shape
    data = b""
    for x, y, step_x, step_y in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        if (part := samples[y::step_y, x::step_x]).size:
            rows = [pack_row(row, depth) for row in part]
            data += b"".join(filter_rows(rows, max(channels * depth // 8, 1)))
    data = zlib.compress(data)
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    chunks = [(b"IHDR", header), *chunks, (b"IDAT", data[:1]), (b"IDAT", data[1:]), (b"IEND", b"")]
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
            for kind, body in chunks
        )
    )
    return path


def read_chunks(path):
    data, offset, chunks = path.read_bytes(), 8, {}
    while offset < len(data):
        length, kind = struct.unpack_from(">I4s", data, offset)
        chunks[kind] = data[offset + 8 : offset + 8 + length]
        offset += length + 12
    return chunks


def read(path):
    """Returns the samples in the file's own channels and depth."""
    samples = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    order = {GREY: [0], RGB: [2, 1, 0], GREY_ALPHA: [0, 3], RGBA: [2, 1, 0, 3]}
    return samples[..., order[read_chunks(path)[b"IHDR"][9]]]
