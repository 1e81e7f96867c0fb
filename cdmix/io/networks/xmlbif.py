"""Read XMLBIF 0.3."""

import math
from xml.etree.ElementTree import Element

from cdmix.io.networks.declarations import Declarations, numbers
from cdmix.io.networks.xml_elements import only_text, texts
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, within


def read_xmlbif(root: Element) -> Network:
    networks = list(root.iter("NETWORK"))
    if len(networks) != 1:
        raise InputError(f"it holds {len(networks)} <NETWORK> elements. Save one network as XMLBIF 0.3.")
    network = networks[0]
    declared = Declarations()
    for number, variable in enumerate(network.findall("VARIABLE"), 1):
        with within(f"<VARIABLE> number {number}"):
            name, kind = only_text(variable, "NAME"), variable.get("TYPE", "nature")
            if kind.strip().lower() != "nature":
                raise InputError(f"'{name}' has the type '{kind}'. Remove it, or make it a 'nature' variable.")
            declared.add_variable(name, texts(variable, "OUTCOME"))
    tables = {}
    for number, definition in enumerate(network.findall("DEFINITION"), 1):
        with within(f"<DEFINITION> number {number}"):
            name = declared.add_family(only_text(definition, "FOR"), texts(definition, "GIVEN"))
            tables[name] = numbers(only_text(definition, "TABLE"), math.prod(declared.shape(name)), name)
    return declared.network(tables)
