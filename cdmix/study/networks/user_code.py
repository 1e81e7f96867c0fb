"""A user's function, named in a config as `module:function`. Only running a study imports this."""

import contextlib
import hashlib
import inspect
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from cdmix.runtime.errors import InputError, RunError, suggestion
from cdmix.study.networks.choices import Choice

FAILURES = (Exception, SystemExit)
SEEDS = 2**31  # scikit-learn, R and `numpy.random.seed` refuse larger ones.

_LOADING = threading.RLock()  # The threads of a cluster's worker share their modules.


@dataclass(frozen=True)
class Caller:
    """A function with its settings. Of the keywords that a call offers, it gets those that it names."""

    function: Callable[..., Any]
    settings: Mapping[str, Any]

    def __call__(self, data: Any, **offered: Any) -> Any:
        return self.function(data, **self.keywords(offered))

    def names(self, keyword: str) -> bool:
        return keyword in inspect.signature(self.function).parameters

    def keywords(self, offered: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in offered.items() if self.names(key)} | dict(self.settings)


@dataclass(frozen=True)
class UserFunction:
    """A file beside the config travels as its text, so a worker needs no copy, and editing it cannot split a run."""

    choice: Choice
    folder: Path
    source: bytes | None
    of_main: Callable[..., Any] | None  # A worker cannot import a notebook, so its function travels by itself.

    @classmethod
    def find(cls, choice: Choice, folder: Path | None, offered: Iterable[str]) -> Self:
        """Look beside the config, in the current folder, and wherever Python does. `offered` keywords are optional."""
        module, _, name = choice.name.partition(":")
        folders = [place.resolve() for place in (folder or Path(), Path())]
        package = module.partition(".")[0]
        home = next((f for f in folders if (f / f"{package}.py").is_file() or (f / package).is_dir()), folders[0])
        file = home / f"{module}.py"
        of_main = getattr(sys.modules[module], name, None) if module == "__main__" else None
        found = cls(choice, home, file.read_bytes() if file.is_file() else None, of_main)
        function = found._function()
        try:
            inspect.signature(function).bind(None, **Caller(function, choice.settings).keywords(dict.fromkeys(offered)))
        except (TypeError, ValueError) as error:
            raise InputError(f"cannot be called with the data and its settings: {error}. Change one of them.") from None
        return found

    @property
    def checksum(self) -> str:
        """Of the module's text, where there is any."""
        file = None if self.source or self.of_main else getattr(self._module(), "__file__", None)
        return hashlib.sha256(Path(file).read_bytes() if file else self.source or b"").hexdigest()

    def loaded(self) -> Caller:
        """On a worker."""
        try:
            return Caller(self._function(), self.choice.settings)
        except InputError as error:
            raise RunError(f"a worker cannot load {self.choice.name}: {error}") from None

    def _function(self) -> Callable[..., Any]:
        if self.of_main:
            return self.of_main
        module, name = self._module(), self.choice.name.partition(":")[2]
        if not callable(function := getattr(module, name, None)):
            known = [key for key, value in vars(module).items() if callable(value)]
            raise InputError(f"the module has no function '{name}'. {suggestion(name, known) if known else 'Add it.'}")
        return function  # type: ignore[no-any-return]

    def _module(self) -> ModuleType:
        name = self.choice.name.partition(":")[0]
        with _LOADING:
            if str(self.folder) not in sys.path:
                sys.path.append(str(self.folder))  # Last, so that nothing there can stand in for a library.
            try:
                return import_module(name) if self.source is None else _run(self.source, self.folder / f"{name}.py")
            except FAILURES as error:
                remedy = "Put it beside the config, or install it" if isinstance(error, ImportError) else "Mend it"
                raise InputError(f"importing {name} gave {described(error)}. {remedy}.") from None


def _run(source: bytes, file: Path) -> ModuleType:
    name = f"{file.stem}_{hashlib.sha256(bytes(file) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(source, file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def described(error: BaseException) -> str:
    """An error in one line, with its place in a user's code. It holds no folder, which would differ between workers."""
    ours = f"{Path(__file__).parents[2]}{os.sep}", contextlib.__file__, "<"  # The last is importlib's.
    frames = (frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours))
    place = next((f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in frames), "")
    message = " ".join(str(error).split())[:300].rstrip(".")
    return f"{type(error).__name__}{': ' * bool(message)}{message}{place}"
