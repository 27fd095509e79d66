"""NumPy's functions that are written in terms of others. Array functions call these in their place.

This file is compiled into pk2cpp. `linalg_solve` stands for `np.linalg.solve`, and so on.
"""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any

_LEFT_UNDONE = 2  # By LAPACK, since the matrix is small or there is none.


def _inexact(a: Array) -> Array:
    return a.astype(np.result_type(a, 1.0))


def _require_square(a: Array) -> None:
    if a.shape[0] != a.shape[1]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")


# ---- Making and rearranging ----


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None
) -> Array:
    if num < 0:
        raise ValueError("the number of samples cannot be negative")
    last = int(num) - 1 if endpoint else int(num)
    step = (stop - start) / max(last, 1)
    points = np._unfused(np.multiply.outer(np.arange(num), step)) + start  # type: ignore[attr-defined]
    if endpoint and num > 1:
        points[-1] = stop
    if dtype is None:
        return points
    if np.result_type(dtype, 1.0) == np.result_type(dtype):
        return points.astype(dtype)
    return np.floor(points).astype(dtype)


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = np.float64) -> Array:
    return (np.arange(N)[:, None] + k == np.arange(N if M is None else M)).astype(dtype)


def identity(n: int, dtype: Any = np.float64) -> Array:
    return eye(n, dtype=dtype)


def triu(m: Array, k: int = 0) -> Array:
    is_kept = np.arange(m.shape[-2])[:, None] + k <= np.arange(m.shape[-1])
    return np.where(is_kept, m, 0).astype(m.dtype)


def tril(m: Array, k: int = 0) -> Array:
    is_kept = np.arange(m.shape[-2])[:, None] + k >= np.arange(m.shape[-1])
    return np.where(is_kept, m, 0).astype(m.dtype)


def diag(v: Array) -> Array:
    if v.ndim == 2:
        return np.diagonal(v)
    return np.where(eye(len(v), dtype=np.bool_), v, 0).astype(v.dtype)


def fill_diagonal(a: Array, val: Any) -> None:
    np.diagonal(a)[:] = val


def fill(a: Array, value: Any) -> None:
    a[...] = value


def copyto(dst: Array, src: Array) -> None:
    dst[...] = src


def ascontiguousarray(a: Array) -> Array:
    return a.ravel().reshape(a.shape)


def flipud(m: Array) -> Array:
    return m[::-1]


def fliplr(m: Array) -> Array:
    return m[:, ::-1]


def meshgrid(x: Array, y: Array, indexing: str = "xy") -> tuple[Array, Array]:
    if indexing == "ij":
        shape = len(x), len(y)
        return np.broadcast_to(x[:, None], shape), np.broadcast_to(y, shape)
    shape = len(y), len(x)
    return np.broadcast_to(x, shape), np.broadcast_to(y[:, None], shape)


def atleast_1d(a: Array) -> Array:
    return a if np.ndim(a) > 0 else np.full(1, a)


def atleast_2d(a: Array) -> Array:
    return a if np.ndim(a) > 1 else atleast_1d(a)[None]


def append(arr: Array, values: Array, axis: Any = None) -> Array:
    if axis is None:
        return np.concatenate((np.ravel(arr), atleast_1d(values).reshape(-1)))
    return np.concatenate((arr, values), axis)


def unravel_index(indices: Array, shape: Any) -> tuple[Array, Array]:
    rows, columns = shape
    if np.any((indices < 0) | (indices >= rows * columns)):
        raise ValueError("an index is out of bounds for the shape")
    return indices // columns, indices % columns


def take(a: Array, indices: Array, axis: Any = None) -> Array:
    if axis is None:
        return a.reshape(-1)[indices]
    if np.ndim(indices) == 0:
        return np.moveaxis(a, axis, 0)[indices].copy()
    if axis == 0:
        return a[np.asarray(indices)]
    (count,) = np.shape(indices)  # Along any other axis, they must be a vector.
    return np.moveaxis(np.moveaxis(a, axis, 0)[np.asarray(indices)[:count]], 0, axis)


def repeat(a: Array, repeats: Any, axis: Any = None) -> Array:
    if axis is None:
        return _repeated(a.reshape(-1), int(repeats))
    return np.moveaxis(_repeated(np.moveaxis(a, axis, 0), int(repeats)), 0, axis)


def _repeated(rows: Array, count: int) -> Array:
    result = np.empty((len(rows) * count, *rows.shape[1:]), rows.dtype)
    for i in range(len(result)):
        result[i] = rows[i // count]
    return result


def roll(a: Array, shift: Any, axis: Any = None) -> Array:
    if axis is None:
        return _rolled(a.reshape(-1), shift, 0).reshape(a.shape)
    if np.ndim(axis) == 0:
        return _rolled(a, shift, axis)
    if np.size(shift) not in (1, len(axis)):
        raise ValueError("'roll' takes one shift, or one for each axis")
    once = _rolled(a, _nth(shift, 0), axis[0])
    if len(axis) == 1:
        return once
    twice = _rolled(once, _nth(shift, 1), axis[1])
    if len(axis) == 2:
        return twice
    _, _, third = axis
    return _rolled(twice, _nth(shift, 2), third)


def _nth(values: Any, n: int) -> Any:
    """A lone value stands for all."""
    return values if np.ndim(values) == 0 else np.asarray(values)[min(n, len(values) - 1)]


def _rolled(a: Array, shift: int, axis: Any) -> Array:
    rolled = np.empty_like(a)
    source, target = np.moveaxis(a, axis, 0), np.moveaxis(rolled, axis, 0)
    n = len(source)
    cut = int(shift) % max(n, 1)
    target[cut:] = source[: n - cut]
    target[:cut] = source[n - cut :]
    return rolled


def pad(array: Array, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Array:
    once = _padded(array, 0, pad_width, mode, constant_values)
    if array.ndim == 1:
        return once
    twice = _padded(once, 1, pad_width, mode, constant_values)
    if array.ndim == 2:
        return twice
    _, _, _ = array.shape
    return _padded(twice, 2, pad_width, mode, constant_values)


def _padded(a: Array, axis: Any, widths: Any, mode: str, value: Any) -> Array:
    pair, ends = _for_axis(widths, axis, a.ndim), _for_axis(value, axis, a.ndim)
    before, after = int(_nth(pair, 0)), int(_nth(pair, 1))
    rows = np.moveaxis(a, axis, 0)
    n = len(rows)
    if before < 0 or after < 0 or (n == 0 and before + after > 0 and mode != "constant"):
        raise ValueError("'pad' takes no negative width, and extends no empty axis")
    lengths = (before + n + after, *rows.shape[1:])
    padded = np.empty_like(np.moveaxis(np.broadcast_to(a.dtype.type(0), lengths), 0, axis))
    target = np.moveaxis(padded, axis, 0)
    target[before : before + n] = rows
    if mode == "constant":
        target[:before] = a.dtype.type(_nth(ends, 0))
        target[before + n :] = a.dtype.type(_nth(ends, 1))
    else:
        for i in range(before):
            target[i] = rows[_folded(i - before, n, mode)]
        for i in range(after):
            target[before + n + i] = rows[_folded(n + i, n, mode)]
    return padded


def _for_axis(pairs: Any, axis: int, rank: int) -> Any:
    if np.ndim(pairs) == 0:
        return pairs
    table = atleast_2d(np.asarray(pairs))
    if len(table) not in (1, rank) or table.shape[1] not in (1, 2):
        raise ValueError("'pad' takes one value or one pair, for all axes or for each")
    return table[min(axis, len(table) - 1)]


def _folded(index: int, n: int, mode: str) -> int:
    """The element that stands for one past the end of an axis."""
    if mode == "edge":
        return min(max(index, 0), n - 1)
    if mode == "wrap":
        return index % n
    if mode == "symmetric":
        return min(index % (2 * n), 2 * n - 1 - index % (2 * n))
    if mode != "reflect":
        raise ValueError("the mode must be 'constant', 'edge', 'wrap', 'symmetric' or 'reflect'")
    period = max(2 * n - 2, 1)
    return min(index % period, period - index % period)


def diff(a: Array, n: int = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Array:
    if prepend is None and append is None and n == 0:
        return a
    if n < 1:
        raise ValueError("the order of this difference must be positive")
    rows = np.moveaxis(a, axis, 0)
    if prepend is not None:
        rows = np.concatenate((_as_rows(prepend, rows, axis), rows))
    if append is not None:
        rows = np.concatenate((rows, _as_rows(append, rows, axis)))
    if n > 1:
        for _ in range(n - 1):
            rows = _differences(rows)
    return np.moveaxis(_differences(rows), 0, axis)


def _as_rows(extra: Any, rows: Array, axis: Any) -> Array:
    if np.ndim(extra) == 0:
        return np.full((1, *rows.shape[1:]), extra)
    return np.moveaxis(np.asarray(extra), axis, 0)


def _differences(rows: Array) -> Array:
    return rows[1:] != rows[:-1] if rows.dtype == np.bool_ else rows[1:] - rows[:-1]


def item(a: Array) -> Any:
    if np.size(a) != 1:
        raise ValueError("only an array of size 1 can be converted to a Python scalar")
    only, kind = atleast_1d(a).reshape(-1)[0], np.result_type(a)
    if kind == np.bool_:
        return bool(only)
    if np.result_type(kind, 1.0) != kind:
        return int(only)
    return complex(only) if np.result_type(kind, 1j) == kind else float(only)


def _tiled(a: Array, count: int, axis: Any) -> Array:
    rows = np.moveaxis(a, axis, 0)
    copies = np.broadcast_to(rows, (count, *rows.shape))
    return np.moveaxis(copies.reshape((count * len(rows), *rows.shape[1:])), 0, axis).copy()


def tile(A: Array, reps: Any) -> Array:
    if np.ndim(reps) == 0:
        return _tiled(atleast_1d(A), reps, -1)
    if len(reps) == 1:
        return _tiled(atleast_1d(A), reps[0], -1)
    down, across = reps
    return _tiled(_tiled(atleast_2d(A), across, -1), down, -2)


def kron(a: Array, b: Array) -> Array:
    if a.ndim == 1 and b.ndim == 1:
        return outer(a, b).reshape(-1)
    left, right = atleast_2d(a), atleast_2d(b)
    (rows, columns), (height, width) = left.shape, right.shape
    return (left[:, None, :, None] * right[:, None, :]).reshape(rows * height, columns * width)


def flatnonzero(a: Array) -> Array:
    return np.nonzero(a.reshape(-1))[0]


# ---- Statistics ----


def _squares(a: Array) -> Array:
    if a.dtype == np.complex128 or a.dtype == np.complex64:
        return a.real * a.real + a.imag * a.imag
    return a * a


def var(a: Array, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Array:
    centre = np.mean(a, axis, keepdims=True)
    count = a.size // max(centre.size, 1)
    return np.sum(_squares(a - centre), axis, keepdims=keepdims) / max(count - ddof, 0)


def std(a: Array, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Array:
    return np.sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


def cov(
    m: Array, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None
) -> Array:
    rows = m if rowvar else m.T
    if y is not None:
        rows = np.concatenate((atleast_2d(rows), atleast_2d(y if rowvar else y.T)))
    wide = rows.astype(np.result_type(rows, np.float64))
    centred = wide - np.mean(wide, axis=-1, keepdims=True)
    products = centred @ np.conj(centred.T)
    products /= max(rows.shape[-1] - (int(not bias) if ddof is None else ddof), 0)
    return np.squeeze(products)


def average(a: Array, axis: Any = None, weights: Any = None) -> Array:
    if weights is None:
        return np.mean(a, axis)
    if weights.ndim != a.ndim:
        rows = np.moveaxis(a, axis, -1)
        return _weighted_mean(rows, -1, np.broadcast_to(weights, rows.shape))
    return _weighted_mean(a, axis, weights)


def _weighted_mean(a: Array, axis: Any, weights: Array) -> Array:
    if a.shape != weights.shape:
        raise TypeError("the weights must have the shape of the array")
    total = np.sum(weights, axis)
    if np.any(total == 0):
        raise ZeroDivisionError("the weights add up to zero")
    return np.sum(a * weights, axis) / total


def nansum(a: Array, axis: Any = None, *, keepdims: bool = False) -> Array:
    return np.sum(np.where(np.isnan(a), 0, a), axis, keepdims=keepdims)


def nanmean(a: Array, axis: Any = None, *, keepdims: bool = False) -> Array:
    counts = np.sum(~np.isnan(a), axis, keepdims=keepdims, dtype=np.result_type(a, 1.0))
    return nansum(a, axis, keepdims=keepdims) / counts


def nanmax(a: Array, axis: Any = None) -> Array:
    if np.result_type(a, 1.0) != a.dtype:
        return np.max(a, axis)
    return _unless_all_nan(np.max(np.where(np.isnan(a), -np.inf, a), axis), a, axis)


def nanmin(a: Array, axis: Any = None) -> Array:
    if np.result_type(a, 1.0) != a.dtype:
        return np.min(a, axis)
    return _unless_all_nan(np.min(np.where(np.isnan(a), np.inf, a), axis), a, axis)


def _unless_all_nan(extreme: Array, a: Array, axis: Any) -> Array:
    return np.where(np.all(np.isnan(a), axis), np.nan, extreme)


def corrcoef(x: Array, y: Any = None, rowvar: bool = True) -> Array:
    covariance = cov(x, y, rowvar)
    if np.ndim(covariance) == 0:
        return covariance / covariance
    spread = np.sqrt(np.diagonal(covariance))
    return np.clip(covariance / spread[:, None] / spread, -1, 1)


def trapezoid(y: Array, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Array:
    rows = np.moveaxis(y, axis, -1)
    if x is None:
        return np.sum(dx * (rows[..., 1:] + rows[..., :-1]) / 2.0, -1)
    places = x if x.ndim == 1 else np.moveaxis(x, axis, -1)
    return np.sum(diff(places) * (rows[..., 1:] + rows[..., :-1]) / 2.0, -1)


def polyval(p: Array, x: Array) -> Array:
    coefficients, points = np.asarray(p), atleast_1d(x).reshape(-1)
    values = np.zeros(len(points), np.result_type(coefficients, points))
    for i in range(len(points)):
        for coefficient in coefficients:
            values[i] = values[i] * points[i] + coefficient
    return values[0] if np.ndim(x) == 0 else values.reshape(x.shape)


def array_equal(a1: Array, a2: Array) -> bool:
    if a1.ndim != a2.ndim:
        return False
    return a1.shape == a2.shape and bool(np.all(a1 == a2))


def ptp(a: Array, axis: Any = None) -> Array:
    return np.max(a, axis) - np.min(a, axis)


def allclose(a: Array, b: Array, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(np.isclose(a, b, rtol=rtol, atol=atol)))


def _for_scan(a: Array, axis: Any, dtype: Any) -> Array:
    flat = atleast_1d(a).reshape(-1) if axis is None else atleast_1d(a)
    natural = np._total_type(flat)  # type: ignore[attr-defined]  # That of its sum.
    return flat.astype(natural if dtype is None else dtype)


def _add_up_in_pieces(sums: Array) -> None:
    """Only the pass over the pieces' totals has to run in order."""
    pieces = sums[: len(sums) // 1024 * 1024].reshape(len(sums) // 1024, 1024)
    for piece in range(len(pieces)):
        for i in range(1, 1024):
            pieces[piece, i] += pieces[piece, i - 1]
    ends = pieces[:, -1].copy()
    for piece in range(1, len(ends)):
        ends[piece] += ends[piece - 1]
    for piece in range(1, len(pieces)):
        pieces[piece] += ends[piece - 1]
    for i in range(max(pieces.size, 1), len(sums)):
        sums[i] += sums[i - 1]


def cumsum(a: Array, axis: Any = None, dtype: Any = None) -> Array:
    sums = _for_scan(a, axis, dtype)
    if sums.ndim == 1:
        _add_up_in_pieces(np.moveaxis(sums, 0 if axis is None else axis, 0))
    else:
        rows = np.moveaxis(sums, axis, 0)
        for i in range(1, len(rows)):
            rows[i] += rows[i - 1]
    return sums


def cumprod(a: Array, axis: Any = None, dtype: Any = None) -> Array:
    return _running(np.multiply, _for_scan(a, axis, dtype), 0 if axis is None else axis)


def _running(combine: Any, values: Array, axis: Any) -> Array:
    """Changes `values`, and gives them back."""
    rows = np.moveaxis(values, axis, 0)
    for i in range(1, len(rows)):
        rows[i] = combine(rows[i - 1], rows[i])
    return values


def maximum_accumulate(array: Array, axis: Any = 0) -> Array:
    return _running(np.maximum, array.copy(), axis)


def minimum_accumulate(array: Array, axis: Any = 0) -> Array:
    return _running(np.minimum, array.copy(), axis)


def bincount(x: Array, weights: Any = None, minlength: int = 0) -> Array:
    length = minlength
    if len(x) > 0:
        if np.min(x) < 0:
            raise ValueError("'bincount' takes no negative numbers")
        length = max(length, int(np.max(x)) + 1)
    counts = np.zeros(length, np.int64 if weights is None else np.float64)
    np.add.at(counts, x, 1 if weights is None else weights)
    return counts


def _search(a: Array, value: Any, after_equals: bool) -> int:
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) // 2
        is_before = a[middle] < value or (value != value and a[middle] == a[middle])
        if is_before or (after_equals and (a[middle] == value or value != value)):
            low = middle + 1
        else:
            high = middle
    return low


def searchsorted(a: Array, v: Array, side: str = "left") -> Array:
    if np.ndim(v) == 0:
        return np.int64(_search(a, v, side == "right"))
    values = v.reshape(-1)
    positions = np.empty(len(values), np.int64)
    for i in range(len(values)):
        positions[i] = _search(a, values[i], side == "right")
    return positions.reshape(v.shape)


def interp(x: Array, xp: Array, fp: Array) -> Array:
    if len(xp) != len(fp) or len(xp) == 0:
        raise ValueError("'interp' needs as many values as points, and at least one")
    points = atleast_1d(x).reshape(-1)
    values = np.empty(len(points), np.result_type(fp, np.float64))
    for i in range(len(points)):
        after = _search(xp, points[i], True)
        low, high = max(after - 1, 0), min(after, len(xp) - 1)
        values[i] = fp[low] if points[i] == points[i] or len(xp) == 1 else np.nan
        if low < high and points[i] != xp[low]:
            slope = (values.dtype.type(fp[high]) - fp[low]) / (float(xp[high]) - float(xp[low]))
            values[i] += slope * (float(points[i]) - float(xp[low]))
            if np.isnan(values[i]):  # An infinity may still give a value from the other end.
                other = slope * (float(points[i]) - float(xp[high])) + fp[high]
                values[i] = fp[low] if np.isnan(other) and fp[low] == fp[high] else other
    return values[0] if np.ndim(x) == 0 else values.reshape(x.shape)


def _even_bins(a: Array, count: int, limits: Any) -> tuple[Array, Array]:
    if count < 1:
        raise ValueError("'bins' must be positive")
    low, high = 0.0, 1.0
    if limits is not None:
        low, high = float(limits[0]), float(limits[1])
    elif a.size > 0:
        low, high = float(np.min(a)), float(np.max(a))
    if not (np.isfinite(low) and np.isfinite(high) and low <= high):
        raise ValueError("the range of a histogram must be finite and in order")
    if low == high:
        low, high = low - 0.5, high + 0.5
    edges = linspace(low, high, count + 1, dtype=np.result_type(a, 1.0))
    if not np.all(edges[:-1] < edges[1:]):
        raise ValueError("too many bins for the range of the data")
    scale = count / (high - low)
    positions = np.empty(len(a), np.int64)
    for i in range(len(a)):
        guess = min(int((a[i] - low) * scale), count - 1) if low <= a[i] <= high else 0
        # Rounding may have put it next to its bin.
        positions[i] = guess - (a[i] < edges[guess]) + (a[i] >= edges[guess + 1])
    return edges, positions


def histogram(
    a: Array, bins: Any = 10, range: Any = None, density: bool = False, weights: Any = None
) -> tuple[Array, Array]:
    values = a.reshape(-1)
    if np.ndim(bins) == 0:
        edges, positions = _even_bins(values, int(bins), range)
    else:
        edges = np.asarray(bins)
        positions = searchsorted(edges, values, "right") - 1
    counts = np.zeros(len(edges) - 1, np.int64 if weights is None else weights.dtype)
    is_inside = (values >= edges[0]) & (values <= edges[-1])
    shares = np.where(is_inside, 1 if weights is None else weights.reshape(-1), 0)
    if len(counts) > 0:
        np._add_at(counts, np.clip(positions, 0, len(counts) - 1), shares)  # type: ignore[attr-defined]
    if density:
        return counts / _differences(edges).astype(np.float64) / np.sum(counts), edges
    return counts, edges


def convolve(a: Array, v: Array, mode: str = "full") -> Array:
    if len(a) == 0 or len(v) == 0:
        raise ValueError("'convolve' takes no empty array")
    full = np.empty(len(a) + len(v) - 1, np.result_type(a, v))
    for i in range(len(full)):
        first, last = max(i - len(a) + 1, 0), min(i + 1, len(v))
        full[i] = 0
        for j in range(first, last):
            full[i] += a[i - j] * v[j]
    if mode == "full":
        return full
    overhang = min(len(a), len(v)) - 1
    if mode == "same":
        return full[overhang // 2 : overhang // 2 + len(full) - overhang]
    if mode != "valid":
        raise ValueError("the mode must be 'full', 'same' or 'valid'")
    return full[overhang : len(full) - overhang]


# ---- Linear algebra ----


def outer(a: Array, b: Array) -> Array:
    return np.asarray(a).reshape(-1)[:, None] * np.asarray(b).reshape(-1)


def vdot(a: Array, b: Array) -> Array:
    return np.conj(a.reshape(-1)) @ b.reshape(-1)


def trace(a: Array) -> Array:
    return np.sum(np.diagonal(a))


def cross(a: Array, b: Array) -> Array:
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError("'cross' takes vectors of length 3")
    a0, a1, a2 = a[..., 0], a[..., 1], a[..., 2]
    b0, b1, b2 = b[..., 0], b[..., 1], b[..., 2]
    return np.stack((a1 * b2 - a2 * b1, a2 * b0 - a0 * b2, a0 * b1 - a1 * b0), axis=-1)


def linalg_norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    if ord == "fro" and (x.ndim if axis is None else np.size(axis)) != 2:
        raise ValueError("only a matrix has the norm 'fro'")
    if ord is None or ord == "fro":
        return np.sqrt(np.sum(_squares(_inexact(x)), axis, keepdims=keepdims))
    along = _vector_axis(x, axis)
    sizes = np.abs(_inexact(x))
    if ord == np.inf:
        return np.max(sizes, along, keepdims=keepdims)
    if ord == -np.inf:
        return np.min(sizes, along, keepdims=keepdims)
    if ord == 0:
        return np.sum((sizes != 0).astype(sizes.dtype), along, keepdims=keepdims)
    return np.sum(sizes**ord, along, keepdims=keepdims) ** (1 / ord)


def _vector_axis(x: Array, axis: Any) -> int:
    if axis is None:
        (_length,) = x.shape
        return 0
    return int(axis)


def _swap_rows(a: Array, first: int, second: Any) -> None:
    for j in range(a.shape[1]):
        a[first, j], a[second, j] = a[second, j], a[first, j]


def _solve_in_place(a: Array, x: Array) -> int:
    """Leaves the pivots on the diagonal of `a`. Gives the permutation's sign, or 0 if singular."""
    sign: int = np._library_solve(a, x)  # type: ignore[attr-defined]
    if sign != _LEFT_UNDONE:
        return sign
    sign = 1
    for k in range(len(a)):
        pivot = k + np.argmax(np.abs(a[k:, k].real) + np.abs(a[k:, k].imag))
        if pivot != k:
            sign = -sign
            _swap_rows(a, k, pivot)
            _swap_rows(x, k, pivot)
        if a[k, k] == 0:
            return 0
        a[k + 1 :, k] *= 1 / a[k, k]
        a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :]
        x[k + 1 :] -= a[k + 1 :, k, None] * x[k]
    for k in range(len(a) - 1, -1, -1):
        x[k] /= a[k, k]
        x[:k] -= a[:k, k, None] * x[k]
    return sign


def linalg_solve(a: Array, b: Array) -> Array:
    _require_square(a)
    if len(b) != len(a):
        raise ValueError(f"'solve' cannot take the shapes {a.shape} and {b.shape}")
    # Their transposes are column-major, as LAPACK wants.
    factors = a.T.astype(np.result_type(a, b, 1.0))
    solution = b.T.astype(factors.dtype)
    if _solve_in_place(factors.T, solution[:, None] if b.ndim == 1 else solution.T) == 0:
        raise np.linalg.LinAlgError("Singular matrix")
    return solution if b.ndim == 1 else solution.T.copy()


def linalg_inv(a: Array) -> Array:
    return linalg_solve(a, eye(len(a), dtype=np.result_type(a, 1.0)))


def linalg_det(a: Array) -> Array:
    _require_square(a)
    factors = _inexact(a.T)
    sign = _solve_in_place(factors.T, np.empty((0, len(a)), factors.dtype).T)
    return sign * np.prod(np.diagonal(factors))


def linalg_cholesky(a: Array) -> Array:
    _require_square(a)
    lower = tril(_inexact(a))
    status = np._library_cholesky(lower)  # type: ignore[attr-defined]
    if status == 0:
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    for k in range(len(a) if status == _LEFT_UNDONE else 0):
        lower[k:, k] -= lower[k:, :k] @ np.conj(lower[k, :k])
        if not lower[k, k].real > 0:
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        lower[k:, k] /= np.sqrt(lower[k, k].real)
    return lower
