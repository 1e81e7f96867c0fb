"""Read GeNIe's XDSL."""

import math
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike

from cdmix.io.networks.declarations import Declarations, numbers
from cdmix.io.networks.xml_elements import composed, only_text, texts
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError


def read_xdsl(root: Element) -> Network:
    if root.find("DYNAMIC") is not None:
        raise InputError("it is a dynamic network, which is not supported. Unroll it in GeNIe, and save that.")
    declared, nodes, tables = Declarations(), root.findall("NODES/*"), {}
    for node in nodes:
        if node.tag not in ("CPT", "DETERMINISTIC"):
            raise InputError(
                f"'{_id(node)}' is a <{node.tag.lower()}> node. Remove it, or make it a general chance node in GeNIe."
            )
        declared.add_variable(_id(node), [_id(state) for state in node.findall("STATE")])
    # Its own files run through a table with the first parent fastest, and GeNIe's with the last. A file that it only
    # passed on keeps GeNIe's order, so nothing tells which is meant.
    by_agrum = any("agrum" in genie.get("APP", "").lower() for genie in root.iter("GENIE"))
    for node in nodes:
        name = declared.add_family(_id(node), " ".join(texts(node, "PARENTS")).split())
        if by_agrum and len(declared.parents[name]) > 1:
            raise InputError(
                f"pyAgrum wrote this file, and it orders a table's rows unlike GeNIe, so that of '{name}' is "
                "ambiguous. Save the network from pyAgrum as BIF or NET."
            )
        tables[name] = _table(node, name, declared)
    return declared.network(tables)


def _id(element: Element) -> str:
    return composed(element.get("ID", ""))


def _table(node: Element, name: str, declared: Declarations) -> ArrayLike:
    shape, states = declared.shape(name), declared.states[name]
    if node.tag == "CPT":
        return numbers(only_text(node, "PROBABILITIES"), math.prod(shape), name)
    results, rows = only_text(node, "RESULTINGSTATES").split(), math.prod(shape[:-1])
    if len(results) != rows or not set(results) <= set(states):
        raise InputError(f"'{name}' needs one of its states for each of its {rows:,} rows. Correct its results.")
    return np.asarray(np.array(results)[:, None] == np.array(states))
