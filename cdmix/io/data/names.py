"""Looking up many typed names among many columns."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from cdmix.runtime.names import find_name, folded


class Names:
    """`find_name` with an index, so that a look-up costs the same however many names there are."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)
        self.names = list(self._exact)

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._alike

    def get(self, name: str) -> str | None:
        if name in self._exact:
            return name
        return find_name(name, self._alike[folded(name)], "") if name in self else None

    def find(self, name: str, kind: str) -> str:
        return self.get(name) or find_name(name, self._exact, kind)

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike = defaultdict(list)
        for name in self.names:
            alike[folded(name)].append(name)
        return alike
