"""Reading the YAML files that people type."""

from pathlib import Path
from typing import Any

import yaml

from cdmix.io.files import read_bytes
from cdmix.runtime.errors import InputError, within

LARGEST_FILE = 10**6


class _TextLoader(yaml.BaseLoader):
    """Builds only text, lists and mappings. YAML's own types would read a variable `No` as false, and 050 as 40."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a file holds, with every value left as text."""
    with within(path):
        content = read_bytes(path, LARGEST_FILE, "Check that this is the YAML file.")
    return parse_yaml(content, path)


def parse_yaml(content: bytes, path: Path) -> dict[str, Any]:
    remedy = "Write one `key: value` a line, with a space after the colon, and no tabs."
    if "\N{NO-BREAK SPACE}".encode() in content:  # Text copied from a web page has them, and they look like spaces.
        remedy = "Replace the no-break spaces in the file with ordinary ones."
    try:
        mapping = yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}. {remedy}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not text in UTF-8. Save it in that encoding.") from None
    except RecursionError:
        raise InputError(f"{path}: its lists are nested too deeply. Check the brackets.") from None
    if not isinstance(mapping, dict):
        raise InputError(f"{path}: holds no settings. {remedy}")
    return mapping
