import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

import dolbom
from dolbom.cli import app

ROOT = Path(__file__).parents[1]


def text(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    dolbom.town.generate(100).write(folder)
    return folder


@pytest.fixture
def beside_the_demo(town, tmp_path, monkeypatch):
    shutil.copytree(town, tmp_path / "dolbom-demo")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["columns", "options", "settings"])
def test_a_generated_page_is_that_of_the_code(name):
    page = runpy.run_path(str(ROOT / f"docs/{name}.py"))["page"]()
    assert page == text(f"docs/{name}.md"), f"run: uv run python docs/{name}.py"
    assert "| None |" not in page


def test_every_command_is_in_the_manual():
    names = re.findall(r"^## (dolbom .+)", text("docs/options.md"), re.MULTILINE)
    assert "dolbom tracks clean" in names
    assert [name for name in names if f"`{name} " not in text("docs/commands.md")] == []


@pytest.mark.parametrize("page", ["index", "guide-officer", "guide-analyst"])
def test_a_guides_commands_run_and_write_something(page, beside_the_demo):
    lines = [shlex.split(line) for block in blocks(f"docs/{page}.md", "sh") for line in block.splitlines()]
    assert lines
    for program, *words in lines:
        if program == "cd":
            os.chdir(*words)
        elif words != ["demo"]:  # which serves until it is stopped, so .ci/wheel.py runs it
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, result.stderr
            out = Path(words[words.index("-o") + 1])
            assert out.exists()
            if out.is_file() and words[0] != "template":
                assert len({".csv": pl.read_csv, ".xlsx": pl.read_excel}[out.suffix](out))


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", ["복귀 기록 없음"]),
        ("docs/guide-analyst.md", ["no return on record"]),
        ("docs/contributing.md", ["recent-mean", "A-17", "01012345678\n시험"]),
    ],
)
def test_a_pages_python_runs(page, printed, beside_the_demo):
    # Each has a process of its own, since some add to the package's dicts.
    for code, expected in zip(blocks(page, "python"), printed, strict=True):
        done = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True, encoding="utf-8")
        assert expected in done.stdout, done.stderr
