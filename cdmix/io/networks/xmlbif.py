"""Read XMLBIF 0.3."""

import math
import unicodedata
from xml.etree.ElementTree import Element, ParseError, fromstring

from cdmix.io.networks.declarations import Declarations, numbers
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, within


def read_xmlbif(content: bytes) -> Network:
    network = _network_element(content)
    declared = Declarations()
    for number, variable in enumerate(network.findall("VARIABLE"), 1):
        with within(f"<VARIABLE> number {number}"):
            name, kind = _only_text(variable, "NAME"), variable.get("TYPE", "nature")
            if kind.strip().lower() != "nature":
                raise InputError(f"'{name}' has the type '{kind}'. Remove it, or make it a 'nature' variable.")
            declared.add_variable(name, _texts(variable, "OUTCOME"))
    tables = {}
    for number, definition in enumerate(network.findall("DEFINITION"), 1):
        with within(f"<DEFINITION> number {number}"):
            name = declared.add_family(_only_text(definition, "FOR"), _texts(definition, "GIVEN"))
            tables[name] = numbers(_only_text(definition, "TABLE"), math.prod(declared.shape(name)), name)
    return declared.network(tables)


def _network_element(content: bytes) -> Element:
    try:
        root = fromstring(content)
    except ParseError as error:
        raise InputError(f"the XML is not well formed ({error}). Correct it, or save it again as UTF-8.") from None
    except (LookupError, ValueError):
        raise InputError("line 1: the encoding that it declares cannot be read. Save it as UTF-8.") from None
    # Namespaces and letter case vary between writers, and never change the meaning.
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
        element.attrib = {key.upper(): value for key, value in element.items()}
    networks = list(root.iter("NETWORK"))
    if len(networks) != 1:
        raise InputError(f"it holds {len(networks)} <NETWORK> elements. Save one network as XMLBIF 0.3.")
    return networks[0]


def _texts(parent: Element, tag: str) -> list[str]:
    return [unicodedata.normalize("NFC", "".join(element.itertext()).strip()) for element in parent.findall(tag)]


def _only_text(parent: Element, tag: str) -> str:
    texts = _texts(parent, tag)
    if len(texts) != 1:
        raise InputError(f"it has {len(texts)} <{tag}> elements. Give it exactly one.")
    return texts[0]
