"""What the readers of XML networks share."""

import unicodedata
from xml.etree.ElementTree import Element, ParseError, fromstring

from cdmix.runtime.errors import InputError


def parse_xml(content: bytes) -> Element:
    """The root, with every tag and attribute name in capitals."""
    try:
        root = fromstring(content)
    except ParseError as error:
        raise InputError(f"the XML is not well formed ({error}). Correct it, or save it again as UTF-8.") from None
    except LookupError, ValueError:
        raise InputError("line 1: the encoding that it declares cannot be read. Save it as UTF-8.") from None
    # Namespaces and letter case vary between writers, and never change the meaning.
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
        element.attrib = {key.upper(): value for key, value in element.items()}
    return root


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def texts(parent: Element, tag: str) -> list[str]:
    return [composed("".join(element.itertext())) for element in parent.findall(tag)]


def only_text(parent: Element, tag: str) -> str:
    found = texts(parent, tag)
    if len(found) != 1:
        raise InputError(f"it has {len(found)} <{tag}> elements. Give it exactly one.")
    return found[0]
