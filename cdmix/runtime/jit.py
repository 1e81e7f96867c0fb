"""Compiling with numba.

Compiled functions allocate nothing: Python makes their arrays. That spares them reference counting, which would cost
more than their arithmetic, and shortens compiling. It also keeps their state outside them, so that a long job can be
cut into calls of a fraction of a second, between which Ctrl-C is noticed.
"""

import gc
import logging
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import numba
import numpy as np
from numba.core import event

from cdmix.runtime.disk_cache import DiskCache
from cdmix.runtime.linking import InnerCompiler, OuterCompiler, call_by_address, compiled_for

# numba compiles a function again for each literal that it is passed, unless the literal is wrapped in this.
word = cast(Callable[[int], int], np.int64)

WORK_IN_A_CALL = 10**8  # In counted steps of about a nanosecond.

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER = {"no_cpython_wrapper": True, "pipeline_class": InnerCompiler}

log = logging.getLogger(__name__)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is kept on disk."""
    call = _entry(function)
    compiled_as(call)(function)  # Compiled callers get it as `inner`, and so do not pay for an entry from Python.
    return call


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, for a function with much code below it. Compiled callers share that code, and get no copy."""
    call = _entry(function)

    def typer(*arguments: Any) -> Any:
        return compiled_for(call, tuple(map(numba.types.unliteral, arguments))).signature

    numba.extending.type_callable(call)(lambda _: wraps(function)(typer))
    numba.extending.lower_builtin(call, numba.types.VarArg(numba.types.Any))(partial(call_by_address, call))
    return call


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return _compile(function, **_INNER)


def summing[Function: Callable[..., Any]](function: Function) -> Function:
    """As `inner`, for a long sum of floats. Its terms may be added in any order, and so several at a time."""
    return _compile(function, **_INNER, fastmath={"reassoc", "contract"})


def by_type[Function: Callable[..., Any]](method: Function) -> Function:
    """A protocol's method as a function that compiled code can call on a NamedTuple which has that method.

    The caller is compiled again for each such class, so a user compiles only the kinds that they use.
    """
    name = method.__name__

    @wraps(method)
    def call(self: Any, *arguments: Any) -> Any:
        return getattr(self, name)(*arguments)

    chosen = wraps(method)(lambda self, *_: getattr(self.instance_class, name))
    numba.extending.overload(call, _OPTIONS | _INNER, strict=False)(chosen)
    return cast(Function, call)


def for_type[Function: Callable[..., Any]](generic: Any, kind: type) -> Callable[[Function], Function]:
    """Decorate the form of a `singledispatch` function for one class of NamedTuple, in compiled code too."""

    def register(form: Function) -> Function:
        chosen = wraps(form)(lambda first, *_: form if first.instance_class is kind else None)
        numba.extending.overload(generic, _OPTIONS | _INNER, strict=False)(chosen)
        return cast(Function, generic.register(kind, form))

    return register


def compiled_as[Function: Callable[..., Any]](plain: Callable[..., Any]) -> Callable[[Function], Function]:
    """Decorate the function that stands in for `plain` in compiled code."""

    def register(twin: Function) -> Function:
        numba.extending.overload(plain, _OPTIONS | _INNER, strict=False)(wraps(twin)(lambda *_: twin))
        return twin

    return register


def intrinsic[Function: Callable[..., Any]](plain: Function) -> Callable[[Callable[..., Any]], Function]:
    """Decorate a generator of LLVM code that does what `plain` does. NUMBA_DISABLE_JIT=1 runs `plain` instead."""
    return lambda generator: plain if numba.config.DISABLE_JIT else numba.extending.intrinsic(generator)


def _entry[Function: Callable[..., Any]](function: Function) -> Function:
    dispatcher: Any = _compile(function, pipeline_class=OuterCompiler)
    dispatcher._cache = DiskCache(function)  # numba has no public way to choose a cache.

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return dispatcher(*arguments)

    call.dispatcher = dispatcher  # type: ignore[attr-defined]
    return cast(Function, call)


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # As in compiled code, whose hashes overflow on purpose.
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


class _Compiling(event.Listener):  # type: ignore[misc]
    """Says so once, and pauses the garbage collector, which would take a tenth of the time. numba holds a lock."""

    announced, depth, collecting = False, 0, False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("cdmix."):
            self.announced = True
            log.info("Compiling this method for your processor. That takes some seconds, and happens once.")
        if not self.depth:
            self.collecting = gc.isenabled()
            gc.disable()
        self.depth += 1

    def on_end(self, ended: event.Event) -> None:
        self.depth -= 1
        if self.collecting and not self.depth:
            gc.enable()


event.register("numba:compile", _Compiling())
