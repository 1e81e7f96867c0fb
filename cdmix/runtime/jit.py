"""Compiling with numba.

Compiled functions allocate nothing: Python makes their arrays. That spares them reference counting, which would cost
more than their arithmetic, and shortens compiling. It also keeps their state outside them, so that a long job can be
cut into calls of a fraction of a second, between which Ctrl-C is noticed.
"""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# numba compiles a function again for each literal that it is passed, unless the literal is wrapped in this.
word = cast(Callable[[int], int], np.int64)

log = logging.getLogger(__name__)


def compiled(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is kept on disk."""
    return _compile(function)


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return _compile(function, no_cpython_wrapper=True)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache can be written.
        dispatcher.enable_caching()
        # numba looks for changes in the function's own file only, and would keep stale copies of what it calls.
        dispatcher._cache._cache_file._source_stamp = _stamp(function.__module__)
    return cast(Function, dispatcher)


@cache
def _stamp(name: str) -> str:
    """A digest of a module's source, and that of the modules whose compiled functions it imports."""
    module = sys.modules[name]
    used = {
        value.__module__
        for value in vars(module).values()
        if numba.extending.is_jitted(value) or hasattr(value, "_defn")
    }
    digest = hashlib.sha256(Path(module.__file__ or "").read_bytes())
    digest.update("".join(map(_stamp, sorted(used - {name}))).encode())
    return digest.hexdigest()


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("cdmix."):
            self.announced = True
            log.info("Compiling this method for your processor. That takes some seconds, and happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
