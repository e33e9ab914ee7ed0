"""Small tables and messages, written so that a test reads as its rule."""

from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import dolbom
from dolbom.tables import collecting_notes


def table(text):
    """Columns of text, split at spaces. A lone underscore is a blank."""
    header, *rows = (line.split() for line in text.strip().splitlines())
    cells = [[None if cell == "_" else cell for cell in row] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(header, pl.String), orient="row")


def seoul(*parts):
    return datetime(*parts, tzinfo=ZoneInfo("Asia/Seoul"))


def refusal(function, *arguments, **settings):
    """The message with which a call is refused."""
    with pytest.raises(dolbom.InputError) as error:
        function(*arguments, **settings)
    return str(error.value)


def noted(function, *arguments, **settings):
    """A call's result, and its notes."""
    with collecting_notes() as notes:
        result = function(*arguments, **settings)
    return result, "\n".join(map(str, notes))
