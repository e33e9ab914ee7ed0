"""From a sheet's rows to typed columns, with a problem for every cell that does not fit its declaration."""

from typing import cast

import polars as pl

from dolbom.tables import licences, outlines, times, values
from dolbom.tables.draft import DAY, HEADER, PROVINCE, ROW, SHEET, TOTAL, Draft
from dolbom.tables.layout import FROM_POLYGON, Layout
from dolbom.tables.limits import within
from dolbom.tables.schema import Column, Table, answer, spelling
from dolbom.tables.vocabulary import CUMULATIVE
from dolbom.words import phrase

C = pl.col
SAMPLE_ROWS, GLANCE = 100, 20_000
FIRST_GPS_YEAR = 1980
FOOTNOTE = r"(?i)^(?:[※*#]|```|이하\s*여백|(?:주|자료|출처|작성자?|작성일|source|notes?)\s*\d*\s*[:)])"
ROUNDED_ID = r"^\d(\.\d+)?E\+\d\d$"
WEEK_NUMBER = r"(?i)^(?:\d{4}\s*[년.-]?\s*)?(?:w|제)?\s*\d\d?\s*(?:주차?)?$"
DOUBTS = (values.MAY_CHANGE, values.SPREADSHEET_ERROR, TOTAL, FOOTNOTE, ROUNDED_ID)
DOUBTFUL = "|".join(f"(?:{pattern})" for pattern in DOUBTS)
# Excel keeps a bare time of day on the last day of 1899.
BARE_CLOCK = r"(?i)^(?:1899-12-3[01][ T])?((?:오전|오후)?\s*\d{1,2}\s*[:시][^/년]*)$"


def draft_of(layout: Layout, table: Table, tz: str, *, spreadsheet: bool) -> Draft:
    draft = Draft(table, _collect(layout, table, tz), [layout.origin], list(layout.problems))
    within("rows", len(draft.frame), draft.source)
    draft.frame = draft.frame.with_columns(pl.lit(0, pl.UInt32).alias(SHEET))
    doubtful = _tidy_text(draft)
    if points := layout.origin.mapped and table.log and draft.has("time"):
        draft.drop(C("time").is_null(), "", phrase("note.no_time"))
    _drop_what_is_not_data(draft, doubtful)
    for name in layout.unnamed:
        if draft.frame[name].null_count() == len(draft.frame):
            draft.frame = draft.frame.drop(name)
        elif not spreadsheet and name != "column_1":
            draft.refuse(C(name).is_not_null(), name, phrase("bad.more_cells"))
    _join_split_columns(draft)
    if draft.has(HEADER, "date"):
        unread = times.parse(draft.frame["date"], tz).times.is_null()
        draft.drop(C("cases").is_null().all().over(ROW) & unread, "date", phrase("note.no_date_or_count"))
    for name in draft.frame.columns:
        if column := table.by_name.get(name):
            draft.frame = draft.frame.with_columns(_typed(draft, column, tz, layout.scales.get(name, 1)).alias(name))
        elif name != HEADER and draft.frame[name].dtype == pl.String:
            draft.frame = draft.frame.with_columns(values.plain_numbers(draft.frame[name]))
    if licences.recognises(draft):
        licences.settle(draft, layout.unset)
    if points:
        draft.note(C("time").dt.year() < FIRST_GPS_YEAR, "", phrase("note.unset_clock"))
    if _has_polygons(draft):
        outlines.settle(draft)
    return draft


def _has_polygons(draft: Draft) -> bool:
    return draft.table.may_have_polygons and draft.has("polygon")


def _collect(layout: Layout, table: Table, tz: str) -> pl.DataFrame:
    """Regular times and plain numbers are parsed as the file streams by. A column that needs more stays text."""
    rows = layout.rows
    sample, parsers = layout.top.head(SAMPLE_ROWS).collect(), {}
    for column in table.columns:
        if sample.schema.get(column.name) != pl.String or column.dash_is_zero:  # a count's points need a look
            continue
        if column.kind == "number" and not sample[column.name].cast(pl.Float64, strict=False).null_count():
            parsers[column.name] = C(column.name).cast(pl.Float64, strict=False)
        elif (
            column.kind in ("time", "date")
            and (parser := times.regular(column.name, sample[column.name], tz)) is not None
        ):
            parsers[column.name] = parser
    frame = rows.with_columns(**parsers).collect(engine="streaming")
    if irregular := [name for name in parsers if frame[name].null_count()]:
        frame = frame.with_columns(rows.select(irregular).collect(engine="streaming"))
    return frame


def _tidy_text(draft: Draft) -> dict[str, pl.Series]:
    """Tidy each text column through its doubtful values, which are few, and return those."""
    declared = draft.table.by_name
    draft.frame = draft.frame.with_columns(
        values.as_text(series)
        for series in draft.frame
        if series.dtype in (pl.Categorical, pl.Enum, pl.Null)
        or (series.name not in declared and values.may_be_registration_numbers(series))
        or (series.name in declared and declared[series.name].kind in ("text", "choice"))
    )
    names = [name for name, dtype in draft.frame.schema.items() if dtype == pl.String]
    doubtful = {}
    for name in names:
        doubtful[name] = typed = _doubtful(draft.frame[name])
        if typed.is_empty():
            continue
        doubtful[name] = tidy = values.tidy(typed)
        outline = name == "polygon" and _has_polygons(draft)  # refused later, unless it is all coordinates
        free_text = not outline and (name not in declared or declared[name].kind == "text")
        if free_text:
            doubtful[name] = values.hide_registration_numbers(tidy)
        if len(private := typed.filter(doubtful[name] != tidy)):
            rows = C(name).is_in(private.implode())
            if name in declared and declared[name].required:
                draft.refuse(rows, name, phrase("bad.registration_id"))
                continue
            draft.note(rows, name, phrase("note.registration_hidden"))
        if free_text and (failed := tidy.str.contains(values.SPREADSHEET_ERROR)).any():  # other kinds refuse these
            draft.note(C(name).is_in(typed.filter(failed).implode()), name, phrase("note.error_cells"))
            doubtful[name] = doubtful[name].set(failed, None)
        if (changed := typed.ne_missing(doubtful[name])).any():
            mended = C(name).replace(typed.filter(changed), doubtful[name].filter(changed))
            draft.frame = draft.frame.with_columns(mended)
    return doubtful


def _doubtful(text: pl.Series) -> pl.Series:
    """The distinct values that may need tidying or may not be data. Among many ids, searching is the cheaper step."""
    rows = text.to_frame("text").lazy()
    if len(text) > GLANCE and text[:GLANCE].n_unique() < GLANCE / 4:
        rows = rows.unique().collect().lazy()
    return rows.filter(C("text").str.contains(DOUBTFUL)).unique().collect().to_series()


def _drop_what_is_not_data(draft: Draft, doubtful: dict[str, pl.Series]) -> None:
    """Empty rows, totals, footnotes, and the header again where files were pasted together."""
    headers, given = draft.origins[0].headers, draft.frame
    own = [name for name in draft.frame.columns if name not in (ROW, SHEET, HEADER)]
    if draft.table.log and "person" not in headers:
        own.remove("person")
    if draft.table.name == "cases" and not draft.has(HEADER):
        own = [name for name in own if name != CUMULATIVE and (name != "region" or name in headers)]
    if not own:
        return
    # A formula that was dragged down past the last row leaves errors there, and nothing else.
    failed = [name for name in own if name in doubtful and doubtful[name].str.contains(values.SPREADSHEET_ERROR).any()]
    if all(draft.frame[name].null_count() or name in failed for name in own):
        blank = {name: C(name).is_null() for name in own}
        blank |= {name: C(name).str.contains(values.SPREADSHEET_ERROR).fill_null(True) for name in failed}
        draft.frame = draft.frame.remove(*blank.values())
    if draft.has(PROVINCE) and not draft.origins[0].mapped:
        draft.frame = draft.frame.with_columns(C(PROVINCE).forward_fill())  # it may be merged over its districts
    ids = [column.name for column in draft.table.columns if column.required]
    for name in dict.fromkeys(name for name in (own[0], PROVINCE, *ids) if name in doubtful):
        seen = doubtful[name].drop_nulls()
        if name in ids and draft.table.by_name[name].kind == "text" and seen.str.contains(ROUNDED_ID).any():
            draft.refuse(C(name).str.contains(ROUNDED_ID), name, phrase("bad.rounded_id"))
        totals = seen.filter(seen.str.contains(TOTAL))
        may_be_nationwide = name == "region" and draft.table.name != "cases"
        if len(totals) and not may_be_nationwide and not (name in ids and given[name].is_in(totals.implode()).all()):
            draft.drop(C(name).is_in(totals.implode()), name, phrase("note.totals"))
        if len(own) > 2 - (name in ids) and seen.str.contains(FOOTNOTE).any():
            rest = [other for other in own if other != name and not (draft.has(HEADER) and other not in headers)]
            alone = pl.all_horizontal(True, *(C(other).is_null() for other in rest))
            draft.drop(C(name).str.contains(FOOTNOTE) & alone, name, phrase("note.footnote"))
    repeats = {name: text for name, text in headers.items() if name in doubtful and (given[name] == text).any()}
    if repeats and len(repeats) == len(headers):
        again = pl.all_horizontal(C(name) == text for name, text in repeats.items())
        draft.drop(again, "", phrase("note.header_again"))
    if draft.table.name == "fixes" and draft.has("lat", "lon"):
        no_lat, no_lon = (values.is_nothing(draft.frame[name]) for name in ("lat", "lon"))
        lost = no_lat & no_lon if no_lat.all() or no_lon.all() else no_lat | no_lon  # an empty column is refused
        if lost.any():
            draft.drop(lost, "", phrase("note.no_position"))


def _join_split_columns(draft: Draft) -> None:
    """A date beside a time of day, and a province beside a district."""
    if draft.has(DAY):
        day = values.as_text(draft.frame[DAY]).str.replace(r"[ T]00:00:00(\.0+)?$", "")
        for name in draft.frame.columns:
            if spelling(name) in ("오전오후", "ampm"):
                day += " " + values.as_text(draft.frame[name]).fill_null("")
        for name in ("time", "start", "end"):
            if draft.has(name) and draft.frame[name].dtype in (pl.String, pl.Time):
                text = values.as_text(draft.frame[name])
                clock = text.str.replace(r"^(\d\d)(\d\d)(\d\d)?$", "$1:$2:$3").str.extract(BARE_CLOCK)
                draft.frame = draft.frame.with_columns((day + " " + clock).fill_null(text).alias(name))
        header = draft.origins[0].headers[DAY]
        draft.frame = draft.frame.drop(DAY) if draft.has(header) else draft.frame.rename({DAY: header})
    if draft.has(PROVINCE):
        both = pl.concat_str(PROVINCE, "region", separator=" ", ignore_nulls=True)
        if draft.table.name == "regions":  # a district's name may be in full already, as 세종's always is
            both = (
                pl.when(C("region").str.starts_with(C(PROVINCE) + " ") | (C("region") == C(PROVINCE)))
                .then("region")
                .otherwise(both)
            )
        draft.frame = draft.frame.with_columns(region=both).drop(PROVINCE)


def _typed(draft: Draft, column: Column, tz: str, scale: float) -> pl.Series:
    name = column.name
    raw = draft.frame[name]
    if column.kind == "text":
        if column.required and not column.may_be_blank and raw.null_count():
            draft.refuse(raw.is_null(), name, phrase("bad.blank"))
        # Excel takes a mobile number for a number, and drops its first digit.
        return raw.str.replace(r"^(1[016789]\d{7,8})$", "0$1") if name == "phone" else raw
    if column.kind == "number":
        typed, what = _numbers(raw, column) * scale, phrase("bad.number")
        if column.dash_is_zero and raw.dtype == pl.String:
            draft.refuse(values.may_be_thousands(raw), name, phrase("bad.point_in_count"))
    elif column.kind == "boolean":
        typed, what = values.as_yes_no(raw).cast(pl.Boolean), phrase("bad.choice", choices=["true", "false"])
    elif column.kind == "choice":
        words = raw.drop_nulls().unique()
        plain = {word: answer(word) for word in words}
        known = {word: column.meanings[key] for word, key in plain.items() if key in column.meanings}
        typed = raw.replace_strict(known, default=None, return_dtype=pl.String)
        raw = raw.replace_strict(
            {word: word for word in words if known.get(word, "") is not None}, default=None, return_dtype=pl.String
        )
        what = phrase("bad.choice", choices=[f"{c} ({w.split()[0]})" for c, w in column.choices.items() if c])
    else:
        typed, what = _times(draft, column, tz), phrase("bad.time")
        if draft.table.name == "cases" and typed.null_count() and values.as_text(raw).str.contains(WEEK_NUMBER).all():
            what = phrase("bad.week_number")
    if typed.null_count():
        all_read = typed.null_count() == raw.null_count()
        nothing = raw.is_null() if all_read else values.is_nothing(raw)
        draft.refuse(typed.is_null() & ~nothing, name, what)
        if name in FROM_POLYGON and _has_polygons(draft):
            nothing &= values.is_nothing(draft.frame["polygon"])
        if column.required and not column.may_be_blank:
            draft.refuse(typed.is_null() & nothing, name, phrase("bad.blank"))
    return typed


def _numbers(raw: pl.Series, column: Column) -> pl.Series:
    if column.dash_is_zero and raw.dtype == pl.String:
        raw = raw.replace(["-", "–", "—"], "0")
    return values.as_numbers(raw, tuple(unit for unit, size in column.units.items() if unit and size == 1))


def _times(draft: Draft, column: Column, tz: str) -> pl.Series:
    raw = draft.frame[column.name]
    if column.kind == "date" and raw.dtype == pl.Date:
        return raw
    parsed = times.parse(raw if raw.dtype.is_temporal() else values.as_text(raw), tz)
    if parsed.ambiguous is not None:
        draft.refuse(parsed.ambiguous, column.name, phrase("bad.ambiguous_date"))
    if parsed.skipped_hour is not None:
        draft.refuse(parsed.skipped_hour, column.name, phrase("bad.skipped_hour", zone=tz))
    if parsed.repeated_hour is not None and column.kind == "time":
        if draft.table.log and draft.has("person") and parsed.repeated_hour.any():
            parsed = times.in_written_order(parsed, draft.frame["person"], tz)
        draft.note(cast(pl.Series, parsed.repeated_hour), column.name, phrase("note.repeated_hour", zone=tz))
    return parsed.times.dt.date() if column.kind == "date" else parsed.times
