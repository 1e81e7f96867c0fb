import numpy as np
import pyparsing
import pytest

from cdmix import load_network
from cdmix.study.paper import ALARM_CHECKSUM
from cdmix.study.pgmpy_reader import study_network


@pytest.mark.parametrize("name", ["ALARM", "asia", "child", "hailfinder", "insurance", "sachs"])
def test_pgmpy_and_cdmix_read_the_same_standard_network(name):
    theirs, ours = study_network(name), load_network(name)
    assert (theirs.variables, theirs.states, theirs.parents) == (ours.variables, ours.states, ours.parents)
    assert all(np.array_equal(theirs.tables[variable], ours.tables[variable]) for variable in ours.variables)
    assert (theirs.checksum == ALARM_CHECKSUM) == (name == "ALARM")


def test_reading_leaves_pyparsing_as_it_was():
    study_network("asia")
    assert pyparsing.unicode is pyparsing.pyparsing_unicode
