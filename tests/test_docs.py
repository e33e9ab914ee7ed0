import re
import runpy
from pathlib import Path

import dolbom
from dolbom.cli import app

ROOT = Path(__file__).parents[1]


def test_the_column_lists_are_those_of_the_declarations():
    assert runpy.run_path(str(ROOT / "docs/columns.py"))["page"]() == (ROOT / "docs/columns.md").read_text("utf-8")


def test_every_setting_is_in_the_manual_with_its_meaning():
    page = runpy.run_path(str(ROOT / "docs/settings.py"))["page"]()
    assert page == (ROOT / "docs/settings.md").read_text("utf-8")
    assert "| None |" not in page


def test_every_command_is_in_the_manual():
    groups = {"": app} | {f"{group.name} ": group.typer_instance for group in app.registered_groups}
    names = [
        prefix + (it.name or it.callback.__name__)
        for prefix, group in groups.items()
        for it in group.registered_commands
    ]
    commands = [name.replace("_", "-") for name in names]
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    assert [command for command in commands if f"`dolbom {command} " not in manual] == []


def test_the_readmes_example_runs(tmp_path, monkeypatch, capsys):
    dolbom.town.generate(100).write(tmp_path / "dolbom-demo")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1])
    assert "복귀 기록 없음" in capsys.readouterr().out
