"""Keeping compiled code on disk.

numba's own cache notices a change in the function's file alone, and fails on a damaged file. It also writes its index
before the code, so a write that fails can leave old code marked as new. Here each compiled version is one file, which
vouches for itself.
"""

import hashlib
import inspect
import pickle
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps

from cdmix.runtime.references import Reference
from cdmix.runtime.stamps import stamp

_DIGEST_BYTES = hashlib.sha256().digest_size


class DiskCache(NullCache):  # type: ignore[misc]
    """Whatever goes wrong in here, the function is just compiled again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._stamp = stamp(Path(inspect.getfile(function)))  # Now, since an upgrade may come before the first call.

    @cached_property
    def _store(self) -> Any:
        """numba's choice of a folder that can be written, and its way to turn compiled code into data."""
        return CompileResultCacheImpl(self._function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first load all that it can compile, for the sake of its allocator. That is slow, and unused."""
        with suppress(Exception):
            content = self._path(signature, context.codegen()).read_bytes()
            seal, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
            if seal == self._seal(signature, payload):
                return self._store.rebuild(context, pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            if self._store.check_cachable(result):
                path, payload = self._path(signature, result.codegen), dumps(self._store.reduce(result))
                draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
                try:
                    draft.write_bytes(self._seal(signature, payload) + payload)
                    draft.replace(path)
                finally:
                    draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        """Versions that may be needed side by side get different names. Newer source takes the place of older."""
        closure = [cell.cell_contents for cell in self._function.__closure__ or ()]
        version = signature, list(_classes(signature)), codegen.magic_tuple(), numba.config.BOUNDSCHECK
        key = hashlib.sha256(repr(version).encode() + dumps(closure)).hexdigest()[:16]
        return Path(self._store.locator.get_cache_path(), f"{self._store.filename_base}.{key}.nbc")

    def _seal(self, signature: Any, payload: bytes) -> bytes:
        types = [stamp(Path(inspect.getfile(each))) for each in _classes(signature)]
        libraries = f"{numba.__version__} {np.__version__}".encode()
        return hashlib.sha256(b"".join([self._stamp, *types, libraries, payload])).digest()


def _classes(types: Any) -> Iterator[type]:
    """The named tuples among some arguments' types, at any depth."""
    for each in types:
        if isinstance(each, Reference):
            yield from _classes([each.record])
        if isinstance(each, numba.types.BaseNamedTuple):
            yield each.instance_class
        if isinstance(each, numba.types.BaseTuple):
            yield from _classes(each)
