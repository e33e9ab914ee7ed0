"""Excel files: a table, or an empty sheet to fill in. Text in them is never a formula or a link."""

import io
from datetime import datetime
from typing import Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from dolbom.tables.problems import refuse
from dolbom.tables.schema import Column, Table
from dolbom.words import Language, Phrase, phrase, say

ROWS, CHARACTERS = 1_048_576, 32_767
FORMATS = {
    "text": "@",
    "choice": "@",
    "number": "General",
    "boolean": "General",
    "date": "yyyy-mm-dd",
    "time": "yyyy-mm-dd hh:mm:ss",
}


def write_table(table: pl.DataFrame, file: io.BytesIO) -> None:
    lengths = table.select(pl.all().cast(pl.String).str.len_chars().max().fill_null(0)).row(0)
    if len(table) >= ROWS or max(lengths) > CHARACTERS:
        refuse(phrase("bad.past_excel"))
    with _workbook(file) as book:
        sheet = _sheet(book, None)
        sheet.autofilter(0, 0, len(table), table.width - 1)
        for n, (series, length) in enumerate(zip(table, lengths, strict=True)):
            style = book.add_format({"num_format": FORMATS["time"]}) if series.dtype == pl.Datetime else None
            sheet.set_column(n, n, min(4 + 1.4 * max(length, len(series.name)), 80), style)
            sheet.write_string(0, n, series.name, book.add_format({"bold": True}))
        for n, row in enumerate(table.fill_nan(None).iter_rows(), 1):
            sheet.write_row(n, 0, row)


def template(table: Table, lang: Language) -> bytes:
    """A header, with each column formatted, explained and checked as it is declared."""
    file = io.BytesIO()
    with _workbook(file) as book:
        sheet = _sheet(book, table.korean if lang == "ko" else table.name)
        for n, column in enumerate(table.columns):
            header = header_of(column, lang)
            sheet.set_column(n, n, 21, book.add_format({"num_format": FORMATS[column.kind]}))
            style = {"bold": True, "bottom": 1, "bg_color": "#FFE9A8" if column.required else "#EEF2F1"}
            sheet.write_string(0, n, header, book.add_format(style))
            hint = {"input_title": header, "input_message": say(describe(column, lang), lang)[:255]}
            sheet.data_validation(1, n, ROWS - 1, n, _validation(column, lang) | hint)
    return file.getvalue()


def header_of(column: Column, lang: Language) -> str:
    unit = {"m": "(m)", "m2": "(㎡)"}.get(column.name.rpartition("_")[2], "")
    return column.korean + unit if lang == "ko" else column.name


def describe(column: Column, lang: Language) -> Phrase:
    """What a column takes, for a template and for the manual."""
    if column.kind == "choice":
        takes = phrase("takes.choice", choices=_choices(column, lang))
    elif column.high is not None:
        takes = phrase("takes.range", low=column.low, high=column.high)
    elif column.low is not None:
        takes = phrase("takes.at_least", low=column.low)
    else:
        takes = phrase(f"takes.{column.kind}")
    return phrase("takes.required" if column.required else "takes.optional", takes=takes)


def _choices(column: Column, lang: Language) -> list[str]:
    return [words.split()[0] if lang == "ko" else choice for choice, words in column.choices.items() if choice]


def _validation(column: Column, lang: Language) -> dict[str, Any]:
    if column.kind == "choice":
        return {"validate": "list", "source": _choices(column, lang)}
    if column.high is not None:
        return {"validate": "decimal", "criteria": "between", "minimum": column.low, "maximum": column.high}
    if column.low is not None:
        return {"validate": "decimal", "criteria": ">=", "value": column.low}
    return {"validate": "any"}


def _workbook(file: io.BytesIO) -> Any:
    book = Workbook(file, {"in_memory": True, "default_date_format": FORMATS["date"], "nan_inf_to_errors": True})
    book.set_properties({"created": datetime(2000, 1, 1)})  # so that equal tables give equal files
    return book


def _sheet(book: Any, name: str | None) -> Any:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, Worksheet.write_string)
    sheet.freeze_panes(1, 0)
    return sheet
