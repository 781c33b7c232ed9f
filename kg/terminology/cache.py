"""Arrays computed from a revision. Their files are in its directory, so they are deleted with any report."""

import uuid
import zipfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from kg.revision import Revision

type Arrays = dict[str, Any]

# Increase when what any cached array holds changes.
CACHE_VERSION = 1


def load_arrays(revision: Revision, name: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays saved under `name`; if they are missing or fail their checksum, compute and save them."""
    path = revision.directory / f"{name}-{CACHE_VERSION}.npz"
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    arrays = compute()
    partial_path = path.with_name(f"{uuid.uuid4().hex}.npz")
    # A read-only or full disk only loses the cache.
    with suppress(OSError):
        try:
            np.savez(partial_path, **arrays)
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
    return arrays
