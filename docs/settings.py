"""Writes settings.md from the server's configuration: uv run python docs/settings.py"""

from pathlib import Path

from dolbom.service.config import Config, variable

INTRODUCTION = """\
# Settings

[The server](service.md) reads these from the environment when it starts. None is needed. Give every command the same
ones as the server. This page is written by `docs/settings.py`.

| Variable | Default | Meaning |
|---|---|---|
"""


def page():
    rows = []
    for name, field in Config.model_fields.items():
        default = "" if field.default in (None, "") else f"`{field.default}`"
        default = "`dolbom` in the user's data folder" if name == "data" else default
        rows.append(f"| `{variable(name)}` | {default} | {field.description} |\n")
    return INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8", newline="\n")
