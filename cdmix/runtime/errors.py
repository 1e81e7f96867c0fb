"""The errors that cdmix raises on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user can mend. The message names the file, the place and the remedy.

    Example:
        >>> try:
        ...     cdmix.simulate("asia", manipulate={"smok": 10})
        ... except cdmix.InputError as error:
        ...     print(error)
        'smok' is not a variable of the network. Did you mean 'smoke'?
    """

    def _render_traceback_(self) -> list[str]:
        """IPython shows this: the caller's own lines and the message, without the library's frames."""
        import traceback

        frames = traceback.walk_tb(self.__traceback__)
        own = (
            (frame, line)
            for frame, line in frames
            if frame.f_globals.get("__name__", "").partition(".")[0] not in ("cdmix", "contextlib", "IPython")
        )
        return [*map(str.rstrip, traceback.StackSummary.extract(own).format()), f"InputError: {self}"]


class RunError(RuntimeError):
    """Work that stopped through no fault of the input, such as a full disk or a lost worker."""


@contextmanager
def within(place: object) -> Iterator[None]:
    """Name a file or a key at the start of any InputError from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a wrong one, or else lists the known names."""
    names = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    listed = list(names.values())
    return f"Choose from: {', '.join(listed[:30])}{', ...' if len(listed) > 30 else '.'}"
