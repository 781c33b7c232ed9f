"""Sets of report keys, as sorted arrays."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

type Keys = NDArray[np.int64]


def to_keys(values: Iterable[int] | None) -> Keys:
    """Return `values` sorted and distinct; Ladybug collects no rows as None."""
    return sort_distinct(np.fromiter(values or (), np.int64))


def sort_distinct(values: Keys) -> Keys:
    # np.unique hashes integers first, which is several times slower than sorting them.
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def unite_keys(key_sets: Iterable[Keys]) -> Keys:
    return sort_distinct(np.concatenate([np.empty(0, np.int64), *key_sets]))


def intersect_keys(keys: Keys, other_keys: Keys | None) -> Keys:
    """Return the `keys` that are in `other_keys`; None stands for all reports."""
    return keys if other_keys is None else keys[is_member(keys, other_keys)]


def subtract_keys(keys: Keys, other_keys: Keys) -> Keys:
    return keys[~is_member(keys, other_keys)]


def is_member(values: Keys, keys: Keys) -> NDArray[np.bool_]:
    """Return a mask of the `values` that are in the sorted `keys`."""
    if not len(keys):
        return np.zeros(len(values), bool)
    return np.asarray(keys.take(keys.searchsorted(values), mode="clip") == values)
