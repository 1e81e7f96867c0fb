import json
from dataclasses import dataclass

import pytest

import cdmix
from cdmix.cli.output import show
from cdmix.runtime.results import Listing, Result


@dataclass(frozen=True, repr=False)
class Example(Result):
    name: str
    notes: tuple[str, ...] = ()

    def _parts(self):
        yield Listing([self.name, "p"], [[self.name, 0.5], ["a", 10]], title=self.name, footer=self.name)
        yield "\n".join(self.notes)


def test_text_aligns_the_columns_and_leaves_out_empty_parts():
    assert str(Example("xy")).split("\n") == ["xy", "xy       p", "xy  0.5000", "a       10", "xy"]


def test_html_keeps_text_as_text_everywhere():
    html = Example("<b>", ("<b>",))._repr_html_()
    assert ("<b>" in html, html.count("&lt;b&gt;")) == (False, 5)


def test_the_command_line_names_flags_in_its_text_its_json_and_its_file(capsys):
    result, written = Example("x", ("Try `max_parents=2`.",)), []
    show(result, False, "file", lambda shown, _: written.extend(shown.notes))
    assert capsys.readouterr().out.endswith("Try --max-parents 2.\n")
    show(result, True)
    assert json.loads(capsys.readouterr().out)["notes"] == written == ["Try --max-parents 2."]


def test_a_notebook_shows_bad_input_without_the_frames_of_the_library():
    with pytest.raises(cdmix.InputError) as caught:
        cdmix.read_graph("no such file.csv")
    frame, message = caught.value._render_traceback_()
    assert 'cdmix.read_graph("no such file.csv")' in frame
    assert message == f"InputError: {caught.value}"
