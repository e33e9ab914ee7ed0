"""The brief behind the day's list: what each role is told of it, and asking for another."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from dolbom.risk.diseases import DISEASES, known_as
from dolbom.service import attention, clock
from dolbom.service.access import ADMIN, NURSE, OFFICER, Viewer
from dolbom.service.models import Brief, Job
from dolbom.service.night import jobs
from dolbom.service.writes import writing
from dolbom.tables import pick, refuse
from dolbom.words import language, phrase, say

OFFICERS_SECTIONS, EARLIEST = ("risk", "forecast"), date(2000, 1, 1)


def latest(viewer: Viewer) -> Brief | None:
    """With the viewer's sections. Only an admin learns why one `failed`, since that may quote anybody's rows."""
    viewer.require(ADMIN, NURSE, OFFICER)
    if brief := attention.latest_brief():
        brief.sections = [
            it | {"failed": bool(it["problems"]), "problems": _said(it["problems"]) if viewer.role == ADMIN else []}
            for it in brief.sections
            if viewer.role != OFFICER or it["name"] in OFFICERS_SECTIONS
        ]
    return brief


def problems(job: Job, viewer: Viewer) -> list[str]:
    """Why a job failed. A brief reads everybody's rows, whoever asked for it."""
    if job.problems and job.kind in jobs.BRIEFING and viewer.role != ADMIN:
        return [say(phrase("today.build_failed"))]
    return _said(job.problems)


def _said(problems: list[dict[str, str]]) -> list[str]:
    return [it[language()] for it in problems]


def arguments(on: date | None, diseases: Sequence[str]) -> dict[str, Any]:
    """For a job that builds it: by default for today, and the diseases that are current."""
    if on and not EARLIEST <= on <= clock.today():
        refuse(phrase("bad.day_between", low=EARLIEST, high=clock.today()), "on")
    names = [pick(DISEASES, known_as(it), "disease").name for it in diseases if it]
    return {"on": on and on.isoformat(), "disease": names or None}


def order(viewer: Viewer, kind: str, on: date | None, diseases: Sequence[str]) -> Job:
    """The `brief`, which replaces everyone's list, or for an admin all the `night`'s work, now."""
    viewer.require(*pick({"brief": (ADMIN, OFFICER), "night": (ADMIN,)}, kind, "kind"))
    with writing():
        viewer.log("job", detail=" ".join([kind, str(on or clock.today()), *diseases]).strip())
        return jobs.ask(kind, viewer.user, **arguments(on, diseases))
