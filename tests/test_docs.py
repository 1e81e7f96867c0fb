"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil

import pytest
import yaml

import cdmix
from cdmix.study.config import parse_config
from tests.places import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.stem
    )


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/tutorial", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert "cdmix" in names


@pages_with("sh")
def test_commands_in_shell_examples_succeed(page, command, tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    shutil.copytree(ROOT / "results/alarm", tmp_path / "results/alarm")
    shutil.copytree(ROOT / "docs/tutorial", tmp_path, dirs_exist_ok=True)
    printed = ""
    lines = (line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("cdmix "))
    for line in lines:
        result = command(*shlex.split(line, comments=True)[1:])
        assert result.exit_code == 0, f"{line}\n{result.stderr}"
        printed += result.stdout
    if page.stem == "tutorial":
        assert [line for line in "".join(blocks(page, "text")).splitlines() if line not in printed] == []


def test_the_tutorials_files_are_what_its_script_makes(tmp_path):
    runpy.run_path(shutil.copy(ROOT / "docs/tutorial/make_files.py", tmp_path))
    made = {file.name: file.read_bytes() for file in tmp_path.glob("*.csv")}
    assert made == {file.name: file.read_bytes() for file in (ROOT / "docs/tutorial").glob("*.csv")}


def test_the_configs_in_the_manual_are_valid():
    configs = [parse_config(yaml.safe_load(block)) for block in blocks(ROOT / "docs/studies.md", "yaml")]
    assert len({type(config) for config in configs}) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_to_sections_lead_to_headings(page):
    for file, section in re.findall(r"\]\(([\w./-]*)#([^)]+)", page.read_text(encoding="utf-8")):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (file or page.name)).read_text(encoding="utf-8"), re.MULTILINE
        )
        assert section in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_shows_the_committed_table():
    printed = cdmix.tables(ROOT / "results/alarm", format="markdown")
    table = re.search(r"Table 5a.*?\n\n(.*?)\n\n", printed, re.DOTALL)[1]
    assert table in PAGES[0].read_text(encoding="utf-8")


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8") for page in PAGES[1:])
