"""The two jobs behind the import page: checking dropped files, and storing them."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from django.db.models import Max

from dolbom import progress
from dolbom.brief.folder import last_day
from dolbom.service import clock, health
from dolbom.service.access import Viewer
from dolbom.service.config import config
from dolbom.service.models import Job, Parcel
from dolbom.service.night import jobs
from dolbom.service.registry import importing
from dolbom.service.registry.rights import RIGHTS
from dolbom.service.registry.uploads import Upload
from dolbom.tables import TABLES, InputError, Problem, Reader, collecting_notes
from dolbom.tables.draft import Draft
from dolbom.tables.layout import lay_out
from dolbom.tables.sheets import sheets_of, split_name
from dolbom.words import phrase

PREVIEW_ROWS, PREVIEW_COLUMNS, JUDGING_S = 5, 12, 180
LIKELIEST = ("fixes", "events", "motion", "people", "cases")  # of tables that a file's columns fit equally well


def _begin(job: Job) -> tuple[Upload, Viewer]:
    upload = Upload.of(job.user_id, job.arguments["upload"])
    assert job.user
    return upload, Viewer.of(job.user, job.arguments["address"])


def check(job: Job) -> None:
    upload, viewer = _begin(job)
    allowed = [name for name, rights in RIGHTS.items() if viewer.role in rights.write]
    with upload.opened() as paths:
        for path, file in zip(paths, upload.files, strict=True):
            if file.table is None:
                file.table = _guess(path, allowed)
        with collecting_notes(), progress.task(phrase("progress.checking")):
            reader = Reader(config().tz.key, upload.columns)
            drafts = {name: reader.draft(own, TABLES[name]) for name, own in upload.sources().items()}
            last = last_day(drafts, clock.today())
        outcome = _load(upload, viewer, check=True)
    tables = [_described(it) | outcome["counts"].get(name, {}) for name, it in drafts.items()]
    upload.report = outcome | {"tables": tables, "last_day": last and last.isoformat()}
    upload.save()


def store(job: Job) -> None:
    """The brief follows, once the logs that came have been judged."""
    upload, viewer = _begin(job)
    with upload.opened():
        outcome = _load(upload, viewer, check=False)
    upload.report, upload.stored = (upload.report or {}) | outcome, not outcome["problems"]
    if upload.stored:
        upload.erase_files()
        upload.report["tables"] = []
        upload.save()
        _await_judging()
        upload.brief = jobs.ask("brief", job.user, **job.arguments["brief"]).pk
    upload.save()


def _await_judging() -> None:
    newest, deadline = Parcel.objects.aggregate(newest=Max("id"))["newest"] or 0, time.monotonic() + JUDGING_S
    with progress.task(phrase("progress.homes")):
        while Parcel.objects.filter(judged=False, pk__lte=newest).exists() and health.now().working:
            if time.monotonic() > deadline:
                break
            time.sleep(0.5)


def _load(upload: Upload, viewer: Viewer, *, check: bool) -> dict[str, Any]:
    problems, done = [], []
    with collecting_notes() as notes:
        try:
            options = upload.model_dump(include={"basis", "cumulative", "columns"})
            done = importing.load(viewer, upload.sources(), check=check, **options)
        except InputError as error:
            problems = error.problems
    counts = {it.table: {"rows": len(it.rows), "changed": it.changed, "removed": it.removed} for it in done}
    return {"problems": _listed(problems), "notes": _listed(notes), "counts": counts}


def _listed(problems: list[Problem]) -> list[dict[str, Any]]:
    said = jobs.worded([Problem(it.what) for it in problems])
    return [
        {"source": it.source, "column": it.column, "rows": it.every_row or it.rows, "count": it.count, "text": text}
        for it, text in zip(problems, said, strict=True)
    ]


def _guess(path: Path, allowed: list[str]) -> str:
    """The table that the file is named after, or else the one of which it has the most columns."""
    if named := next((it.name for it in TABLES.values() if it.is_called(split_name(path)[0])), None):
        return named if named in allowed else ""
    matched = {}
    for name in dict.fromkeys(it for it in (*LIKELIEST, *allowed) if it in allowed):
        with suppress(InputError, pl.exceptions.PolarsError), collecting_notes():
            layouts = [lay_out(sheet, TABLES[name], {}) for sheet in sheets_of(path, TABLES[name], in_place=True)]
            matched[name] = max((len(it.origin.headers) for it in layouts if it.complete), default=0)
    return max((name for name, count in matched.items() if count), key=lambda name: matched[name], default="")


def _described(draft: Draft) -> dict[str, Any]:
    """Which header became which column, and the first rows as they were understood."""
    rows = draft.finished().head(PREVIEW_ROWS) if draft.frame.width else pl.DataFrame()
    matched = {name: header for origin in draft.origins for name, header in origin.headers.items()}
    further = [name for name in rows.columns if name not in draft.table.by_name and "\0" not in name]
    shown = rows[[name for name in rows.columns if "\0" not in name][:PREVIEW_COLUMNS]]
    shown = shown.with_columns(pl.selectors.datetime().dt.to_string("%F %T")).cast(pl.String).fill_null("")
    return {
        "name": draft.table.name,
        "matched": matched,
        "headers": list(dict.fromkeys([*matched.values(), *further]))[:300],
        "further": len(further),
        "columns": shown.columns,
        "preview": [[cell.removesuffix(".0")[:60] for cell in row] for row in shown.rows()],
    }
