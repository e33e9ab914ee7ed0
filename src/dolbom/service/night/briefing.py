"""The day's brief, from what is stored.

The sections on infection and welfare are the command's own. Devices need none: their findings are stored already.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from dolbom import brief, tracks
from dolbom.brief.devices import at_least_the_day, ended_early, heard_until
from dolbom.brief.homes import complete_until
from dolbom.brief.items import ITEMS, items
from dolbom.brief.movement import HISTORY, located
from dolbom.brief.ranking import rank
from dolbom.brief.silence import as_gone_out, silences, silent_homes
from dolbom.service import attention, clock, logbook
from dolbom.service.config import config
from dolbom.service.lots import lots
from dolbom.service.models import Alert, Brief, Contact, Item, Job, Outage, Parcel, Record, Resident, Snooze, Watch
from dolbom.service.models.people import current_row
from dolbom.service.night.jobs import worded
from dolbom.service.registry import home_files, records
from dolbom.service.registry.consent import IN_FORCE
from dolbom.service.registry.revisions import touch
from dolbom.service.registry.staging import RecordChange, write_records
from dolbom.service.watching import engines, outages, silence
from dolbom.service.writes import delete_in_turns, in_turns, writing
from dolbom.tables import encoded, write_files
from dolbom.words import Phrase, phrase

C = pl.col
SECTIONS = ("risk", "forecast", "welfare")
TABLES = ("places", "visits", "infections", "cases", "flows", "regions", "programmes", "questions", "enrolments")
DEVICES = {"fixes": "tracks", "events": "home", "motion": "falls"}  # each log's section


def build(job: Job) -> None:
    """The job's arguments may name the day `on` and each `disease`."""
    on = date.fromisoformat(job.arguments["on"]) if job.arguments.get("on") else clock.today()
    _visits_from_fixes(on)
    tables = centre_tables()
    declined = records.frame_of(
        Snooze.objects.filter(until=None).values_list("person", "programme"),
        pl.Schema({"person": pl.String, "programme": pl.String}),
    )
    sections = brief.sections(tables, SECTIONS, on=on, disease=job.arguments.get("disease"), declined=declined)
    for section in sections:
        if section.outcome and section.outcome.model:
            write_files({config().welfare_model: section.outcome.model.to_bytes()})
        elif section.name == "welfare" and section.missing:  # what it was learnt from is gone
            config().welfare_model.unlink(missing_ok=True)
    found = [it.outcome.items for it in sections if it.outcome]
    alerts = {(it.person_id, it.kind, it.reason): it for it in _of_the_day(on)}
    rows = pl.concat([ITEMS.to_frame(), *found, _alert_items(alerts.values()), *_stopped_files(on), _visits_due(on)])
    ranked = rank(rows, {name: tables[name] for name in ("people", "places") if name in tables})
    _keep(on, [*_device_sections(on), *map(_told, sections)], ranked, alerts)


def centre_tables(names: Sequence[str] = TABLES) -> dict[str, pl.DataFrame]:
    """What the engines of infection and welfare take, for the residents who are still here."""
    people = records.people_frame(Resident.objects.filter(standing=Resident.Standing.ACTIVE))
    tables = {"people": records.without_blank_columns(people, "people")} | {it: records.stored(it) for it in names}
    # A place may have been removed since they were worked out.
    tracked = records.stored(records.GPS_VISITS).filter(C("place").is_in(tables["places"]["place"].implode()))
    tables["visits"] = pl.concat([tables["visits"], tracked], how="diagonal_relaxed")
    here = C("person").is_in(people["person"].implode())
    tables = {name: rows.filter(here) if "person" in rows else rows for name, rows in tables.items()}
    return {name: rows for name, rows in tables.items() if len(rows)}


def _visits_from_fixes(on: date) -> None:
    places, end = records.stored("places"), clock.midnight(on + timedelta(1))
    seen: list[RecordChange] = []
    if located(places):
        for people in lots(logbook.people_with("fixes"), 20):
            fixes = logbook.read("fixes", people, end - HISTORY, end)
            if len(fixes):
                visits = tracks.visits(records.without_blank_columns(fixes, "fixes"), places)
                seen += records.of_frame(records.GPS_VISITS, visits)
    stored = Record.objects.filter(table=records.GPS_VISITS)
    had = dict(stored.values_list("key", current_row()))
    changed = [it for it in seen if had.pop(it.key, None) != it.row]  # a stay that was going on has a later end now
    in_turns(list(had), lambda keys: stored.filter(key__in=keys).delete())
    in_turns(changed, _store_visits)


def _store_visits(visits: list[RecordChange]) -> None:
    """Consent may have been withdrawn meanwhile."""
    theirs = Resident.objects.filter(pk__in={it.person for it in visits}, location__in=(*IN_FORCE, "paused"))
    allowed = set(theirs.values_list("pk", flat=True))
    write_records([it for it in visits if it.person in allowed])
    touch(records.GPS_VISITS)


def _of_the_day(on: date) -> list[Alert]:
    """Findings of the day and the one before that were too old to be anybody's alert, as in a brief of the past."""
    window = Q(end__gte=clock.midnight(on - timedelta(1)), raised_at__lt=clock.midnight(on + timedelta(1)))
    return list(Alert.objects.filter(window, verdict=Alert.Verdict.PAST, withdrawn=False))


def _alert_items(alerts: Iterable[Alert]) -> pl.DataFrame:
    rows = [
        {"person": it.person_id, "kind": it.kind, "reason": it.reason, "weight": it.score}
        | {"urgency": it.urgency.value, "action": attention.action_for(it)}
        for it in alerts
    ]
    return pl.DataFrame(rows, ITEMS)


def _stopped_files(on: date) -> Iterator[pl.DataFrame]:
    """People whose log comes by file and has stopped, as the command lists them. A device's silence is an alert."""
    away = Outage.objects.filter(cause=Outage.Cause.AWAY, end__gt=clock.midnight(on)).values("person")
    day_end = timezone.localtime(clock.midnight(on + timedelta(1)))
    for table in DEVICES:
        watches = Watch.objects.filter(table=table, last__isnull=False, person__standing=Resident.Standing.ACTIVE)
        lasts = watches.values_list("person", Coalesce("moved", "last"))
        everyone = records.frame_of(lasts, silence.LAST_HEARD).with_columns(C("time").clip(upper_bound=day_end))
        listed = watches.filter(device=None).exclude(person__in=away).exclude(pk__in=_cut_off_in_files())
        by_file = everyone.filter(C("person").is_in(list(listed.values_list("person", flat=True))))
        if by_file.is_empty():
            continue
        if table == "fixes":
            yield items(silences(by_file, _fixed(everyone, at_least_the_day(everyone, on)), "gps"))
            continue
        now = _fixed(everyone, heard_until(everyone, on, complete_until(everyone, None)))
        if table == "motion":
            yield items(silences(by_file, now, "motion"))
            continue
        silent = silent_homes(by_file, silence.explaining(by_file["person"].to_list()), now)
        yield items(as_gone_out(silent, engines.who_went_out(silent["person"].to_list(), day_end)))


def _cut_off_in_files() -> QuerySet[Watch]:
    """The homes that were still in a shared outage when their last file ended."""
    going_on = home_files.shared_in_files().filter(
        person=OuterRef("person"), start__gte=OuterRef("last"), end__gt=OuterRef("complete_until") - outages.NOTICED
    )
    return Watch.objects.filter(Exists(going_on), table="events")


def _outage_warning() -> Phrase | None:
    cut_off = _cut_off_in_files().aggregate(count=Count("id"), start=Max("last"))
    return (
        phrase("page.outage", count=cut_off["count"], start=outages.said(cut_off["start"]))
        if cut_off["count"]
        else None
    )


def _fixed(log: pl.DataFrame, moment: pl.Expr) -> pl.Expr:
    """The moment's value for the whole log, to use on a part of it."""
    return pl.lit(log.select(moment).item())


def _visits_due(on: date) -> pl.DataFrame:
    visits = Contact.objects.filter(kind=Contact.Kind.VISIT).values_list("person").annotate(Max("at"))
    last, rows = {person: timezone.localdate(at) for person, at in visits}, []
    # Someone with no nurse, such as a pupil in a line list, is not visited unless they have an interval of their own.
    visited = Resident.objects.filter(Q(nurse__isnull=False) | Q(visit_days__isnull=False), standing="active")
    for person, added, own in visited.values_list("pk", "added", "visit_days"):
        days, every = (on - last.get(person, added)).days, own or config().visit_days
        if days >= every:
            key = "reason.visit_due" if person in last else "reason.never_visited"
            why = phrase(key, last=last.get(person, added), days=days, every=every)
            rows.append((person, encoded(why), days / every))
    due = pl.DataFrame(rows, {"person": pl.String, "reason": pl.String, "weight": pl.Float64}, orient="row")
    return items(due, kind=pl.lit("visit_due"))


def _told(section: brief.Section) -> dict[str, Any]:
    outcome = section.outcome
    return {
        "name": section.name,
        "summary": outcome and encoded(outcome.summary),
        "warning": outcome and outcome.warning and encoded(outcome.warning),
        "missing": section.missing,
        "problems": worded(section.problems),
    }


def _device_sections(on: date) -> Iterator[dict[str, Any]]:
    for table, name in DEVICES.items():
        watches = Watch.objects.filter(table=table)
        waiting = Parcel.objects.filter(table=table, judged=False)  # as just after an import
        lasts = (rows.aggregate(newest=Max("last"))["newest"] for rows in (watches, waiting))
        newest = max(filter(None, lasts), default=None)
        count = watches.values("person").union(waiting.values("person")).count()
        warning = newest and ended_early(timezone.localtime(newest), on)
        warning = warning or (_outage_warning() if table == "events" else None)
        summary = newest and phrase("summary.watched", count=count, last=f"{timezone.localtime(newest):%F %R}")
        yield {
            "name": name,
            "summary": summary and encoded(summary),
            "warning": warning and encoded(warning),
            "missing": [] if newest else [table],
            "problems": [],
        }


def _keep(
    on: date, sections: list[dict[str, Any]], ranked: pl.DataFrame, alerts: dict[tuple[str, str, str], Alert]
) -> None:
    """It comes into force only when it is whole."""
    with writing():
        made = Brief.objects.create(on=on, sections=sections)
    columns = ("rank", "place", "region", "programme", "kind", "urgency", "reason", "action")
    rows = [
        Item(
            brief=made,
            person_id=row["person"],
            alert=alerts.get((row["person"], row["kind"], row["reason"])),
            name=row["place"] and row["name"],
            **{name: row[name] for name in columns},
        )
        for row in ranked.iter_rows(named=True)
    ]
    in_turns(rows, _store_items)
    with writing():
        Brief.objects.filter(pk=made.pk).update(ready=True)
    delete_in_turns(Item.objects.filter(brief__lt=made.pk))
    delete_in_turns(Brief.objects.filter(pk__lt=made.pk))


def _store_items(rows: list[Item]) -> None:
    """A resident may have been erased meanwhile, or their findings."""
    people = {None, *Resident.objects.filter(pk__in={it.person_id for it in rows}).values_list("pk", flat=True)}
    alerts = {None, *Alert.objects.filter(pk__in={it.alert_id or 0 for it in rows}).values_list("pk", flat=True)}
    Item.objects.bulk_create(it for it in rows if it.person_id in people and it.alert_id in alerts)
