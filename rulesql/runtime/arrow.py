"""Between NumPy and Arrow, by their buffers.

`pyarrow.array` and `to_numpy` do the same, but import pandas, which takes longer than most jobs.
"""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

DOUBLE = pa.float64()


def from_numpy(values: np.ndarray) -> pa.Array:
    """Numbers as an Arrow array that shares their memory."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer], 0)


def from_scores(scores: np.ndarray, nulls: int) -> pa.Array:
    """Doubles as an Arrow array, with NULL for NaN, of which there are `nulls`."""
    known = pa.py_buffer(np.packbits(~np.isnan(scores), bitorder="little")) if nulls else None
    return pa.Array.from_buffers(DOUBLE, len(scores), [known, pa.py_buffer(scores)], nulls)


def from_texts(texts: Sequence[str | None]) -> pa.Array:
    """Strings as an Arrow array."""
    encoded = [(text or "").encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    known = np.packbits(np.array([text is not None for text in texts], bool), bitorder="little")
    text = pa.py_buffer(b"".join(encoded))
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(ends), text, pa.py_buffer(known))


def to_numpy(
    column: pa.Array | pa.ChunkedArray, dtype: DTypeLike | None = None, null: float = 0
) -> np.ndarray:
    """Numbers or booleans as a new array of `dtype`, with `null` for NULL."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    parts = [numpy_view(chunk) for chunk in chunks or [pa.nulls(0, column.type)]]
    values = np.concatenate(parts, dtype=dtype, casting="unsafe")
    if column.null_count:
        values[to_numpy(column.is_null())] = null
    return values


def numpy_view(chunk: pa.Array) -> np.ndarray:
    """Numbers or booleans without NULL, as an array that is only to be read. Numbers are not copied."""
    dtype = np.dtype(chunk.type.to_pandas_dtype())
    if not len(chunk):
        return np.empty(0, dtype)
    if dtype == np.bool_:
        bits = np.unpackbits(np.frombuffer(chunk.buffers()[1], np.uint8), bitorder="little")
        return bits[chunk.offset : chunk.offset + len(chunk)].view(bool)
    return np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * dtype.itemsize)


def take(column: pa.Array | pa.ChunkedArray, rows: np.ndarray) -> pa.Array:
    """The values at `rows`, in one piece."""
    if isinstance(column, pa.Array):
        return column.take(from_numpy(rows))
    if column.num_chunks > 1 and (rows[1:] >= rows[:-1]).all():  # Arrow would join all chunks first
        starts = np.cumsum([0, *map(len, column.chunks)], dtype=rows.dtype)
        rows_by_chunk = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        parts = []
        for chunk, start, chunk_rows in zip(column.chunks, starts[:-1], rows_by_chunk, strict=True):
            parts.append(take(chunk, chunk_rows - start))
        return pa.concat_arrays(parts)
    return column.take(from_numpy(rows)).combine_chunks()


def pooled_empty(*shape: int, dtype: DTypeLike = np.int32) -> np.ndarray:
    """An array in Arrow's memory pool, whose pages are much cheaper to touch than fresh ones from malloc."""
    n_bytes = np.dtype(dtype).itemsize * math.prod(shape)
    return np.frombuffer(pa.allocate_buffer(n_bytes), dtype).reshape(shape)


def pooled_copy(values: np.ndarray) -> np.ndarray:
    copy = pooled_empty(*values.shape, dtype=values.dtype)
    copy[...] = values
    return copy
