"""What a result records of how it was made."""

from typing import Any

import numpy as np

from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Settings
from cdmix.runtime.version import __version__


def provenance(method: str, settings: Settings, used: tuple[str, ...], known: Knowledge) -> dict[str, Any]:
    """`used` names the settings that apply to the method."""
    values = {name: getattr(settings, name) for name in used}
    numbers = {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}
    lists = {"required": known.required, "forbidden": known.forbidden, "tiers": known.tiers}
    knowledge = {"knowledge": {key: list(map(list, names)) for key, names in lists.items()}} if known else {}
    return {
        "model": settings.model,
        "settings": {"method": method, **numbers, **knowledge},
        "seed": int(settings.seed),
        "version": __version__,
    }
