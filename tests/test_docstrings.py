"""Every public name's docstring gives its parameters and an example, and the example is true."""

import doctest
import inspect
import re

import pytest

import cdmix

# Only `run` makes these two, and its example stands for them.
PUBLIC = [name for name in cdmix.__all__ if name not in ("Run", "RunError")]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(cdmix, name))
    example = doctest.DocTestParser().get_doctest(text, {"cdmix": cdmix}, name, None, None)
    assert example.examples
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("name", [name for name in PUBLIC if name.islower()])
def test_a_function_explains_every_parameter(name):
    function = getattr(cdmix, name)
    explained = {"options", *re.findall(r"\w+", function.__doc__)}
    for other in re.findall(r"other keywords are those of `(\w+)`", function.__doc__):
        explained |= set(inspect.signature(getattr(cdmix, other)).parameters)
    assert set(inspect.signature(function).parameters) <= explained
