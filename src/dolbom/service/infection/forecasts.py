"""The forecast and its record. A job works them out and keeps them in a file, so that a page only reads."""

import json
from dataclasses import asdict
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args

import polars as pl

import dolbom
from dolbom import progress
from dolbom.report.charts import Chart
from dolbom.report.forecast import RANGES, contents, replayed
from dolbom.service import clock
from dolbom.service.access import ADMIN, ANALYST, OFFICER, Viewer
from dolbom.service.config import config
from dolbom.service.models import Job, Record
from dolbom.service.monthly import FEWEST
from dolbom.service.night import jobs
from dolbom.service.registry import records
from dolbom.service.registry.revisions import revision
from dolbom.tables import InputError, to_bytes, write_files
from dolbom.words import Language, language, phrase, say

C = pl.col
ROLES = (ADMIN, OFFICER, ANALYST)
READ, FILE = ("cases", "flows", "regions"), "forecast.json"


class Kept(NamedTuple):
    """`page` is what `report.forecast.contents` gave, or None if nothing was worked out or there were `problems`."""

    has_cases: bool
    job: Job | None
    page: dict[str, Any] | None = None
    made: datetime | None = None
    changed: bool = False
    problems: tuple[str, ...] = ()


def work_out(job: Job) -> None:
    """Counts that cannot be forecast are for the page to explain. They are no failure of the night's work."""
    kept: dict[str, Any] = {"revision": revision(READ), "made": clock.now()}
    try:
        kept |= _pages()
    except InputError as error:
        kept["problems"] = jobs.worded(error.problems)
    text = json.dumps(kept, default=lambda it: asdict(it) if isinstance(it, Chart) else it.isoformat())
    write_files({config().models / FILE: text.encode()})


def _pages() -> dict[str, Any]:
    """As in the brief, weeks end on the last day with counts, so that the newest days are not left out."""
    cases, flows, regions = (records.stored(it) for it in READ)
    if (cases := cases.filter(C("date") <= clock.today()).drop_nulls("date"))["cases"].count() == 0:
        return {}
    with progress.task(phrase("ahead.working")):
        cases = dolbom.forecast.new_cases(cases)
        last: date = cases.drop_nulls("cases").select(C("date").max()).item() or clock.today()
        forecast = dolbom.forecast.outlook(
            cases, flows if len(flows) else None, weekly=True, cumulative=False, week_end=last.isoweekday()
        )
    record, pages = replayed(forecast), {}
    for lang in get_args(Language):
        page = contents(forecast, record, regions, lang)
        pages[lang] = page | {"outlines": {name: owner for name, _, owner in page["outlines"] if owner}}
    return pages


def refresh(viewer: Viewer) -> Job:
    viewer.require(*ROLES)
    viewer.log("forecast")
    return jobs.ask("forecast")


def latest(viewer: Viewer) -> Kept:
    viewer.require(*ROLES)
    has_cases, job = Record.objects.filter(table="cases").exists(), Job.objects.filter(kind="forecast").last()
    if not has_cases or not (file := config().models / FILE).exists():
        return Kept(has_cases, job)
    kept = json.loads(file.read_bytes())
    made, problems = datetime.fromisoformat(kept["made"]), tuple(it[language()] for it in kept.get("problems", ()))
    if job and job.state == Job.State.FAILED and job.created < made:  # a night has since done its work
        job = None
    return Kept(True, job, kept.get(language()), made, kept["revision"] != revision(READ), problems)


def week(page: dict[str, Any], horizon: int) -> list[dict[str, Any]]:
    """Each region's forecast for one week, the likeliest to rise first."""
    rises, lines = page["rises"], page["lines"]
    rows = [
        {"region": region, "latest": rises["latest"][n][horizon], "chance": rises["chance_of_rise"][n][horizon]}
        | {column: lines[column][n][horizon + 1] for column in RANGES}  # a fan's lines open with the latest count
        for n, region in enumerate(lines["region"])
    ]
    return sorted(rows, key=lambda it: (-it["chance"], -it["median"]))


def to_share(viewer: Viewer) -> bytes | None:
    """An Excel file that may leave the centre, since it gives no count under five."""
    if (page := latest(viewer).page) is None:
        return None
    rows = [
        {"region": it["region"], "week": date.fromisoformat(end)}
        | {name: str(it[name]) if it[name] >= FEWEST else f"<{FEWEST}" for name in ("latest", *RANGES)}
        | {"chance": round(100 * it["chance"])}
        for horizon, end in enumerate(page["ends"])
        for it in week(page, horizon)
    ]
    viewer.log("export", detail="forecast")
    return to_bytes(pl.DataFrame(rows).rename(lambda name: say(phrase(f"ahead.column_{name}"))), Path("it.xlsx"))
