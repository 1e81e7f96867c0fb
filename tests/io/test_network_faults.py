import gzip
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from cdmix.io.networks import discrete, load_network
from cdmix.runtime.errors import InputError
from tests.io.network_texts import BIF, INPUTS, WITH_DEFAULT, XML, star


@pytest.mark.parametrize(
    ("file", "fault"),
    [
        ("bad_not_bif.bif", "line 1: expected 'network'"),
        ("bad_missing_row.bif", r"line 12: 'Lawn' has no row for \(wet\)"),
        ("bad_duplicate_row.bif", r"line 15: 'Lawn' has two rows for \(wet\)"),
    ],
)
def test_bad_input_files_are_refused_with_file_line_and_fault(file, fault):
    with pytest.raises(InputError, match=f"{file}: {fault}"):
        load_network(INPUTS / file)


FAULTS = {
    "declares no variables": "",
    "line 3: 'Rain' declares 3 states but lists 2": BIF.replace("[ 2 ]", "[ 3 ]"),
    "line 4: cannot read 'type continuous": BIF.replace("discrete", "continuous"),
    "line 5: cannot read 'stray' in the variable 'Rain'": BIF.replace("};", "};\nstray"),
    "line 3: 'Rain' has no type": BIF.replace("type", "property"),
    "line 3: 'Rain' lists the state 'dry' twice": BIF.replace("dry, wet", "dry, dry"),
    "line 6: 'Rain' is declared twice": BIF.replace("variable Lawn", "variable Rain"),
    "line 16: 'Rain' has two probability tables": BIF + "probability ( Rain ) { table 0.5, 0.5; }",
    "line 16: a second network": BIF + BIF,
    "line 12: the variable 'Rian' is not declared. Did you mean 'Rain'": BIF.replace("| Rain", "| Rian"),
    "line 12: 'Lawn' lists the parent 'Rain' twice": BIF.replace("| Rain", "| Rain, Rain"),
    "line 14: 'wett' is not a state of 'Rain'. Did you mean 'wet'": WITH_DEFAULT.replace("(wet)", "(wett)"),
    "line 14: the row .* does not fit the parents": BIF.replace("(wet)", "(wet, dry)"),
    "line 14: expected 2 probabilities for 'Lawn', but found 1": BIF.replace("0.2, 0.8", "1.0"),
    "line 14: expected 2 probabilities for 'Lawn', but found 3": BIF.replace("0.2, 0.8", "0.2, 0.8, 0"),
    "line 10: .* Write decimals with a point": BIF.replace("0.", "0,"),
    "line 10: 'NaN' in the table of 'Rain' is not a number": BIF.replace("0.7", "NaN"),
    "line 13: two rows run together": BIF.replace("0.1;", "0.1"),
    "line 14: expected ';' at the end": WITH_DEFAULT.replace("(wet)", "property note\n(wet)"),
    "line 14: 'Lawn' has both": BIF.replace("(dry) 0.9, 0.1", "table 0.9, 0.2, 0.1, 0.8"),
    "line 5: the block before this one is not closed": BIF.replace("};\n}\n", "};\n"),
    "line 13: a comment is not closed": BIF.replace("(dry)", "/* (dry)"),
    "line 4: a quotation mark has no partner": BIF.replace("dry,", '"dry,'),
    "line 4: the text is not UTF-8": BIF.replace("wet", "mouillé").encode("latin-1"),
    "'Lawn' given Rain=wet .* sum to 1": BIF.replace("0.8", "0.7"),
    r"'Rain' are \[inf, -inf\]": BIF.replace("0.7, 0.3", "1e999, -1e999"),
    "form a cycle": BIF.replace("( Rain )", "( Rain | Lawn )").replace("table", "default"),
    "not well formed .*line 7": XML.replace("</NETWORK>", ""),
    "the encoding that it declares": XML.replace('"1.0"', '"1.0" encoding="ANSI"'),
    "0 <NETWORK> elements": "<other/>",
    "<VARIABLE> number 2: 'Rain' is declared twice": XML.replace("<NAME>Lawn", "<NAME>Rain"),
    "<VARIABLE> number 2: it has 0 <NAME>": XML.replace("<NAME>Lawn</NAME>", ""),
    "a state of 'Rain' has no name": XML.replace("dry", ""),
    "'Rain' has the type 'decision'": XML.replace("nature", "decision"),
    "<DEFINITION> number 2: 'Rain' has two probability tables": XML.replace("<FOR>Lawn", "<FOR>Rain"),
    "it has 2 <TABLE>": XML.replace("</TABLE>", "</TABLE><TABLE>0.5 0.5</TABLE>"),
    "expected 4 probabilities for 'Lawn', but found 2": XML.replace(" 0.2 0.8", ""),
    "'Rain' has no probability table": XML.replace("DEFINITION", "PROBABILITY"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_named(fault, load):
    with pytest.raises(InputError, match=rf"garden\.bif: .*{fault}"):
        load(FAULTS[fault])


@pytest.mark.parametrize("text", [WITH_DEFAULT, XML], ids=["bif", "xmlbif"])
def test_a_file_cut_short_is_refused(text, load):
    for length in range(len(text.rstrip())):
        with pytest.raises(InputError):
            load(text[:length])


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("a.net", BIF, "as Hugin NET"),
        ("a.dsc", BIF, "as in a DSC file"),
        ("a.dne", XML, "Netica DNE format is not supported"),
        ("a.uai.gz", BIF, "UAI format is not supported"),
        ("a.doc", BIF, "ends in .bif"),
        ("a.bif.gz", BIF, "not a whole gzip file"),
        ("a.bif.gz", gzip.compress(BIF.encode())[:-20], "not a whole gzip file"),
    ],
    ids=["net", "dsc", "dne", "uai", "csv", "not gzip", "cut gzip"],
)
def test_other_kinds_of_file_are_refused(name, content, fault, load):
    with pytest.raises(InputError, match=fault):
        load(content, name)


@pytest.mark.parametrize(
    ("source", "fault"),
    [("alram", "Did you mean 'alarm'"), ("alarm.bif", "no such file.*just 'alarm'"), ("folder.bif", "be opened")],
)
def test_a_wrong_name_or_path_gets_a_remedy(source, fault, tmp_path):
    (tmp_path / "folder.bif").mkdir()
    with pytest.raises(InputError, match=fault):
        load_network(source, relative_to=tmp_path)


def test_loading_prints_nothing_and_does_not_import_pgmpy():
    script = """
import contextlib, sys
from cdmix import InputError, load_network
for source in "alram", "missing.bif", sys.argv[1]:
    with contextlib.suppress(InputError):
        load_network(source)
load_network("asia")
load_network(sys.argv[2])
assert "pgmpy" not in sys.modules
"""
    command = [sys.executable, "-W", "always", "-c", script, INPUTS / "bad_missing_row.bif", INPUTS / "plain.xmlbif"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=INPUTS.parents[2])
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_size_limit_applies_after_decompression(load, monkeypatch):
    monkeypatch.setattr(discrete, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="limit of 1 MB"):
        load(gzip.compress(b" " * 1_000_001), "large.bif.gz")


@pytest.mark.parametrize(("parents", "fault"), [(40, "limit of 5,000,000 probabilities"), (70, "limit is 50")])
def test_a_default_row_is_not_expanded_past_the_limits(parents, fault, load):
    with pytest.raises(InputError, match=fault):
        load(star(parents, "default 0.5, 0.5;"))


@pytest.mark.parametrize("filler", [" ", "\n", "/* ", '"', "(", "(1", ")", "1", "1 ", "|", "property\n"])
def test_long_runs_of_one_mark_take_linear_time(filler, load):
    start = time.process_time()
    for place in "discrete", "dry,", "| Rain", "(wet)", "0.8":
        with suppress(InputError):
            load(BIF.replace(place, f"{place}{filler * 30_000}?", 1))
    assert time.process_time() - start < 5
