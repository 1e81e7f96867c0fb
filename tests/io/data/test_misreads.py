"""Files that could be read as something that they are not."""

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.data.regime import Regime
from cdmix.io.data import read
from tests.io.data.refusals import refused
from tests.places import ROOT
from tests.reference.cases import cases

MISREAD = ROOT / "tests/inputs/misread"


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def shuffled(cells, times=10):
    return np.random.default_rng(0).permutation(np.array(list(cells) * times, dtype=object))


@pytest.mark.parametrize(
    ("name", "marks"),
    [("star_gaps.txt", ["*"]), ("minus99_gaps.csv", ["-99"]), ("spss_stata_gaps.csv", ["#NULL!", ".a"])],
)
def test_shared_gaps_make_no_edge(name, marks):
    with refused("may be a gap or a state.*--missing"):
        read(MISREAD / name)
    assert read(MISREAD / name, missing=marks, gaps="drop").cases == 100
    assert not cdmix.learn(MISREAD / name, missing=marks).edges
    assert read(MISREAD / name, missing="").cases == 120


@pytest.mark.parametrize("mark", ["null", "na", "N.A.", "-", "--", "—", "_", ".z", "\\N", "#NAME?", "Missing"])
def test_a_mark_for_gaps_is_asked_about_among_any_labels(read_text, mark):
    with refused("row 4.*may be a gap"):
        read_text(table(A=["yes", "no", mark], B=list("abc")))


@pytest.mark.parametrize(
    ("values", "code", "alone"),
    [
        ([1, 2], -99, True),
        ([1, 2, 3], "999.0", True),
        ([1, 2, 3, 99], 98, True),
        (np.linspace(40, 200, 150), -99, True),
        (np.linspace(-3, 3, 150), 9999, True),
        ([1, 2, 3, 4, 5], 9, False),
        ([1, 2, 3, 4, 5], -1, False),
        ([0, 1], -9, False),
        ([1, 2, 3], "refused", False),
    ],
)
def test_an_outlying_code_is_asked_about(read_text, values, code, alone):
    cells = shuffled([*values, code])
    with refused("may be a gap"):
        read_text(table(A=cells, B=["x"] * len(cells) if alone else cells[::-1]), discretize=3)
    if not alone:
        assert str(code) in read_text(table(A=cells, B=["x"] * len(cells))).states["A"]


@pytest.mark.parametrize(
    "states",
    [
        [-1, 0, 1],
        [-2, 0, 2],
        [0, 1, 10, 100],
        range(1, 10),
        ["-", "+", "++"],
        ["*", "**"],
        [1, 2, "3+"],
        ["None", "Some"],
    ],
)
def test_scales_and_doses_are_not_taken_for_gaps(read_text, states):
    data = read_text(table(A=shuffled(states), B=shuffled(states)[::-1]))
    assert set(data.states["A"]) == set(map(str, states))


def test_the_tails_of_many_counts_are_not_taken_for_gaps():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.negative_binomial(1, rng.uniform(0.1, 0.9, 1000), (300, 1000)))
    assert len(read(frame, discretize=3).variables) == 1000


def test_a_sparse_table_of_counts_is_asked_about_under_any_name_and_at_either_end():
    frame = pd.read_csv(MISREAD / "groupby_size.csv")
    for form in frame, frame[["size", *"ABCDE"]]:
        with refused("--counts people"):
            read(form.rename(columns={"size": "people"}))
    data = read(MISREAD / "groupby_size.csv", counts="size")
    assert data.cases == 600
    assert {"".join(sorted(edge[:2])) for edge in cdmix.learn(data).edges} == {"AB", "BC", "CD", "DE"}


def test_cases_that_happen_not_to_repeat_are_not_taken_for_counts():
    rng = np.random.default_rng(0)
    for rows in range(5, 105):
        assert read(pd.DataFrame(rng.integers(1, 5, (rows, rng.integers(4, 9))))).cases == rows


def test_columns_lined_up_with_spaces_are_split(read_text):
    expected = pd.read_csv(MISREAD / "aligned.txt", sep=r"\s+")
    assert cases(read(MISREAD / "aligned.txt")) == cases(read(expected))
    assert cases(read_text('   A       B \r\n1  x  "a  b"\r\n2  y       c\r\n')) == [("x", "a  b", ""), ("y", "c", "")]


@pytest.mark.parametrize(
    "content", ["A:B\n0:1\n1:1\n", '"A,B"\n"x,y"\n"y,y"\n', "A  B  C\nx  y  x\nx     y\ny  y  x\n"]
)
def test_a_file_that_does_not_split_is_refused(read_text, content):
    with refused("does not split"):
        read_text(content)


def test_a_covariance_matrix_is_refused(read_text):
    tetrad = (MISREAD / "cov.txt").read_text()
    matrix = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("ABC")).corr()
    triangle = matrix.where(np.tri(3, dtype=bool))
    for content in tetrad, tetrad.replace(" ", "\t"), matrix.to_csv(index_label="name"), triangle.to_csv():
        with refused("covariance or correlation"):
            read_text(content)


def test_a_row_of_level_counts_is_asked_about():
    with refused("row 2 .*levels.*--skip-rows 2"):
        read(MISREAD / "levels_row.csv")
    data = read(MISREAD / "levels_row.csv", skip_rows=2)
    assert (data.cases, set(data.states.values())) == (400, {("0", "1")})
    with refused("names row 1,"):
        read(MISREAD / "levels_row.csv", skip_rows="1,2")


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("above", ["", "two words\n"])
def test_numpys_header_loses_its_mark(tmp_path, separator, above):
    np.savetxt(path := tmp_path / "a.txt", [[0, 1], [1, 1], [1, 0]], "%d", separator, header=f"{above}A{separator}B")
    assert (read(path).columns, read(path).cases) == (("A", "B"), 3)
    assert read(MISREAD / "numpy_header.csv").columns == ("A", "B")


def test_a_name_may_start_with_a_number_sign(read_text):
    assert read_text("# of pets,#B\n0,1\n1,1\n").columns == ("# of pets", "#B")


@pytest.mark.parametrize(
    "control", ["non-targeting", "Non_Targeting_017", "NTC", "DMSO", "scramble", "sgNT", "neg ctrl"]
)
def test_the_controls_of_a_screen_are_observed_cases(control):
    frame = pd.read_csv(MISREAD / "screen_controls.csv").replace("non-targeting", control)
    data = read(frame, manipulated="gene", discretize=3)
    assert data.regime_cases == {Regime(): 300, Regime.of(["GATA1"]): 300, Regime.of(["KLF1"]): 300}


def test_counts_are_binned_on_request_and_short_scales_are_not():
    assert read(MISREAD / "read_counts.csv", discretize=3).cuts.keys() == {"X", "Y"}
    assert cdmix.pair(MISREAD / "read_counts.csv", "X", "Y", discretize=3).posterior["unrelated"] < 0.001
    frame = pd.DataFrame({"reads": np.random.default_rng(0).poisson(1.2, 700), "item": shuffled(range(1, 8), 100)})
    assert read(frame, discretize=3).cuts.keys() == {"reads"}


def test_bins_keep_their_ranges():
    data = read(pd.DataFrame({"X": shuffled(range(1, 31)), "Y": "y"}), discretize=3)
    for same in data, data.select(["X"]), read(data, states={"Y": ["y", "n"]}):
        assert same.bin_ranges("X") == {"1": "up to 10", "2": "over 10, up to 20", "3": "over 20"}
    assert data.bin_ranges("Y") == {}


def test_a_prediction_shows_the_range_of_a_bin(command):
    words = "predict", MISREAD / "binned_do.csv", "--discretize", 3, "--target", "Ill", "--given"
    assert "Cigs=3 (over 38)" in command(*words, "Cigs=3").stdout
    assert "3 (over 38)" in command(*words, "Cigs=45").stderr


def test_a_state_may_be_typed_as_any_spelling_of_its_number():
    assert cdmix.predict(MISREAD / "float_codes.csv", "cancer", do={"tar": 1}).do == {"tar": "1.0"}


CLOCKS = {
    "restarting counter": ("k", lambda file, row: row),
    "seconds that carry on": ("k", lambda file, row: 1000 * file + row**1.1),
    "seconds that restart": ("elapsed time", lambda file, row: row**1.1),
    "days": ("k", lambda file, row: f"2020-0{file + 1}-{1 + row // 4:02}"),
}


@pytest.mark.parametrize("kind", CLOCKS)
def test_a_clock_that_runs_through_several_files_is_asked_about(write, kind):
    name, tick = CLOCKS[kind]
    texts = [table(A=shuffled("ab", 30), **{name: [tick(file, row) for row in range(60)]}) for file in range(3)]
    paths = [write(text, f"{file}.csv") for file, text in enumerate(texts)]
    with refused(f"'{name}' follows the order of the rows"):
        read(paths, discretize=3)
    assert read(paths, discretize=3, columns=["A", name]).columns == ("A", name)


def test_files_sorted_by_a_variable_are_not_taken_to_hold_a_clock(write):
    rng = np.random.default_rng(0)
    paths = [write(table(weight=np.sort(rng.normal(70, 9, 200)), A="a"), f"{file}.csv") for file in range(3)]
    assert read(paths, discretize=3).columns == ("weight", "A")


def test_the_light_tunnels_bookkeeping_is_all_that_is_asked_about(shared):
    folder = shared / "data/light_tunnel"
    found = cdmix.inspect(
        folder / "cases.csv.gz", manipulated="condition", conditions=folder / "conditions.yaml", discretize=3
    )
    assert (found.problems.keys(), len(found.sources)) == ({"timestamp", "counter"}, 7)


@pytest.mark.parametrize("pattern", ["do_*", "*_intervened", "do(*)", "I_*"])
def test_each_variable_may_have_its_own_column_of_targets(read_text, pattern):
    content = table(
        A=[0, 1, 1], B=[0, 0, 1], **{pattern.replace("*", "A"): [0, 1, 1], pattern.replace("*", "B"): [0, 0, 1]}
    )
    with refused("marks the rows that manipulate A.*--manipulated"):
        read_text(content, columns="A,B")
    assert cases(read_text(content, manipulated=pattern)) == [("0", "0", ""), ("1", "0", "A"), ("1", "1", "A;B")]
    assert len(read_text(content, manipulated="none").variables) == 4
    with refused("no column fits"):
        read_text(content, manipulated="set_*")
