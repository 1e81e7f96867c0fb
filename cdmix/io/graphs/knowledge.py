"""Reading background knowledge."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cdmix.graphs.knowledge import Knowledge
from cdmix.io.files import read_bytes, utf8_text
from cdmix.io.graphs.tetrad_knowledge import is_tetrad_knowledge, tetrad_knowledge
from cdmix.runtime.errors import InputError, suggestion, within

KnowledgeSource = Knowledge | Mapping[str, Any] | str | os.PathLike[str] | None

_KEYS = ("required", "forbidden", "tiers")


def read_knowledge(source: KnowledgeSource) -> Knowledge:
    """Knowledge from Tetrad's file, or YAML or a mapping with the keys `required`, `forbidden` and `tiers`."""
    if source is None:
        return Knowledge()
    if isinstance(source, Knowledge):
        return source
    if isinstance(source, Mapping):
        return _from_mapping(source, "knowledge")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"knowledge is a {type(source).__name__}. Give a YAML file, or a dict of {', '.join(_KEYS)}.")
    from cdmix.io.yaml_files import LARGEST_FILE, parse_yaml

    with within(source):
        content = read_bytes(Path(source), LARGEST_FILE, "Check that this is the knowledge file.")
        tetrad = tetrad_knowledge(utf8_text(content)) if is_tetrad_knowledge(content) else None
    return _from_mapping(tetrad or parse_yaml(content, Path(source)), os.fspath(source))


def _from_mapping(settings: Mapping[str, Any], source: str) -> Knowledge:
    for key in settings:
        if key not in _KEYS:
            raise InputError(f"{source}: '{key}' is not a kind of knowledge. {suggestion(str(key), _KEYS)}")
    # A key with nothing after it reads as empty text.
    given = {key: value for key, value in settings.items() if not (isinstance(value, str | None) and not value)}
    return Knowledge(**given, source=source)
