"""Seeded randomness. NumPy guarantees only PCG64's raw words, so everything is made from those."""

import hashlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Shape = int | tuple[int, ...]


class Stream:
    """Random numbers that depend on the labels alone."""

    def __init__(self, *labels: object) -> None:
        digest = hashlib.sha256("|".join(map(str, labels)).encode()).digest()
        self._source = np.random.PCG64(int.from_bytes(digest[:16], "big"))

    def octets(self, shape: Shape) -> NDArray[np.uint8]:
        return self._words(shape, "u1")

    def words16(self, shape: Shape) -> NDArray[np.uint16]:
        return self._words(shape, "<u2")

    def words32(self, shape: Shape) -> NDArray[np.uint32]:
        return self._words(shape, "<u4")

    def bits(self, shape: Shape) -> NDArray[np.uint8]:
        """Fair coins, as 0 or 1."""
        size = _size(shape)
        return np.unpackbits(self.octets((size + 7) // 8), count=size).reshape(shape)

    def uniform(self, shape: Shape) -> NDArray[np.float64]:
        """Uniform on [0, 1)."""
        return np.asarray((self._words(shape, "<u8") >> np.uint64(11)) * 2.0**-53)

    def integers(self, bound: int, shape: Shape) -> NDArray[np.int64]:
        """Uniform on 0..bound-1, to within bound / 2**32."""
        scaled = self.words32(shape).astype(np.int64)
        scaled *= bound
        scaled >>= 32
        return scaled

    def permutations(self, shape: Shape) -> NDArray[np.intp]:
        """An independent shuffle of the positions along the last axis."""
        return np.argsort(self._words(shape, "<u8"), axis=-1, kind="stable")

    def normal(self, shape: Shape) -> NDArray[np.float64]:
        """Standard normal. Its last bits vary with the platform, so keep it to synthetic data."""
        radius = np.sqrt(-2 * np.log1p(-self.uniform(shape)))
        return np.asarray(radius * np.cos(2 * np.pi * self.uniform(shape)))

    def _words(self, shape: Shape, dtype: str) -> NDArray[Any]:
        size = _size(shape)
        raw = self._source.random_raw((size * np.dtype(dtype).itemsize + 7) // 8)
        return raw.astype("<u8", copy=False).view(dtype)[:size].reshape(shape)


def _size(shape: Shape) -> int:
    return math.prod(shape) if isinstance(shape, tuple) else shape
