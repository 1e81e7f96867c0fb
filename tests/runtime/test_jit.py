import gc
import os
import shutil
import subprocess
import sys
from importlib import util

import numpy as np
import pytest
from numba.core import event

from cdmix.counting import bitsets
from cdmix.runtime import stamps
from cdmix.runtime.jit import compiled
from tests.places import ROOT

FILES = {
    "search/climb.py": "from cdmix.search import (\n    steps,\n)\nfrom cdmix.scores.seam import local\n",
    "search/steps.py": "import cdmix.flags\n",
    "search/__init__.py": "",
    "flags.py": "ADDED = 1\n",
    "scores/seam.py": "",
    "scores/gaussian.py": "from cdmix.moments import mean\n",
    "moments.py": "",
    "report.py": "from cdmix.search.climb import climb\n",
}
KERNEL = """
from typing import NamedTuple
from cdmix.runtime.jit import compiled

class Pair(NamedTuple):
    a: int
    b: int

@compiled
def total(pair):
    return pair.a + pair.b + {}
"""
SHARED_KERNEL = """
from collections import namedtuple
from cdmix.runtime.jit import compiled, inner, kernel

Inner, Outer = namedtuple("Inner", "table weight"), namedtuple("Outer", "wanted inner offset")

@kernel
def weighted(outer, row):
    return outer.wanted * outer.inner.table[row, 1] * outer.inner.weight + outer.offset

@inner
def second(outer):
    return weighted(outer, 1)

@inner
def both(outer):
    return weighted(outer, 0) + second(outer)

@compiled
def doubled(outer):
    return 2 * both(outer)

@compiled
def caller(outer):
    return both(outer)
"""


def forget():
    for function in (stamps.stamp, stamps._read, stamps._file, stamps._package):
        function.cache_clear()


@pytest.mark.parametrize("changed", FILES)
def test_a_stamp_changes_with_what_the_file_can_reach_and_nothing_else(changed, tmp_path, monkeypatch, request):
    monkeypatch.setattr(stamps, "_ROOT", tmp_path)
    request.addfinalizer(forget)
    found = []
    for files in (FILES, FILES | {changed: FILES[changed] + "MORE = 2\n"}):
        for name, text in files.items():
            (tmp_path / "cdmix" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "cdmix" / name).write_text(text)
        forget()
        found.append(stamps.stamp(tmp_path / "cdmix/search/climb.py"))
    assert (found[0] == found[1]) == (changed == "report.py")


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Load a compiled function afresh and call it. Gives its answer, and whether it came from the disk."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def call(constant):
        (tmp_path / "kernel.py").write_text(KERNEL.format(constant))
        forget()
        spec = util.spec_from_file_location("kernel", tmp_path / "kernel.py")
        kernel = util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernel", kernel)
        spec.loader.exec_module(kernel)
        with event.install_recorder("numba:compile") as compiles:
            return kernel.total(kernel.Pair(1, 2)), not compiles.buffer

    return call


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-99], lambda old: old[:999] + b"??" + old[1001:]])
def test_a_damaged_cache_is_compiled_again_and_mended(call, tmp_path, damage):
    assert call(0) == (3, False)
    (file,) = tmp_path.glob("cache/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [call(0), call(0)] == [(3, False), (3, True)]


def test_a_full_disk_stops_nothing_and_does_not_pass_old_code_as_new(call, tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    assert call(0) == (3, False)
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.write_bytes", full)
        assert call(10) == (13, False)
    assert call(10) == (13, False)
    assert len(list(tmp_path.glob("cache/*/*"))) == 1


def python(code, folder, **environment):
    environment = os.environ | {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment, text=True)


def test_a_changed_constant_in_another_file_reaches_the_compiled_code(tmp_path):
    package = tmp_path / "cdmix"
    shutil.copytree(ROOT / "cdmix/runtime", package / "runtime")
    (package / "__init__.py").touch()
    (package / "kernel.py").write_text(
        "from cdmix.flags import FLAG\nfrom cdmix.runtime.jit import compiled\n@compiled\ndef flag():\n    return FLAG"
    )
    for value in "12":
        (package / "flags.py").write_text(f"FLAG = {value}")
        assert python("from cdmix.kernel import flag; print(flag())", tmp_path).strip() == value


def test_code_from_the_disk_and_code_compiled_later_work_together(tmp_path):
    package = tmp_path / "cdmix"
    shutil.copytree(ROOT / "cdmix/runtime", package / "runtime")
    (package / "__init__.py").touch()
    (package / "shared.py").write_text(SHARED_KERNEL)
    code = """
import numpy as np
from cdmix.shared import Inner, Outer, caller, doubled, weighted
outer = Outer(True, Inner(np.arange(6.0).reshape(2, 3)[:, ::2], 0.5), 10)
print(caller(outer), weighted(outer, 0), len(weighted.dispatcher.overloads), len(caller.dispatcher.stats.cache_hits))
"""
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert python(code, tmp_path, **cache).split() == ["23.5", "11.0", "1", "0"]
    (kernel_file,) = tmp_path.glob("cache/*/*weighted*")
    kernel_file.unlink()
    assert python(code + "print(doubled(outer))", tmp_path, **cache).split() == ["23.5", "11.0", "1", "1", "47.0"]


@compiled
def intrinsics(out, sets):
    both = bitsets.intersect(out, 1, sets, 0, sets, 2, 2)
    return both, bitsets.overlaps(sets, 5, sets, 1, 1, 3), bitsets.lowest_bit(sets[0, 0] << np.uint64(40))


def test_the_intrinsics_agree_with_their_plain_twins():
    sets = np.random.default_rng(0).integers(2**64, size=(6, 3 * bitsets.LANES), dtype=np.uint64)
    out, plain_out = np.zeros_like(sets), np.zeros_like(sets)
    assert intrinsics(out, sets) == (
        bitsets._intersect(plain_out, 1, sets, 0, sets, 2, 2),
        bitsets._overlaps(sets, 5, sets, 1, 1, 3),
        bitsets._lowest_bit(sets[0, 0] << np.uint64(40)),
    )
    assert (out == plain_out).all()


@pytest.mark.slow
def test_the_methods_give_the_same_answers_when_nothing_is_compiled():
    code = """
import cdmix
data = cdmix.simulate("sachs", observe=1500, manipulate={"PKA": 300}).select(["PKA", "PKC", "Raf", "Mek", "Erk", "Akt"])
for method in "hc", "exact", "pc":
    print(cdmix.learn(data, method=method))
"""
    plain = python(code, ROOT, NUMBA_DISABLE_JIT="1")
    assert plain == python(code, ROOT)
    assert "PKA -> Akt" in plain


def test_a_small_search_runs_when_nothing_is_compiled():
    code = "import cdmix; print(cdmix.learn('tests/inputs/tables/chain_exact.csv', method='hc', jobs=1))"
    assert "A -- B" in python(code, ROOT, NUMBA_DISABLE_JIT="1")


def test_compiling_leaves_the_garbage_collector_on(call):
    assert call(0) == (3, False)
    assert gc.isenabled()
