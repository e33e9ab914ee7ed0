"""Files and frames into the registry: all or nothing, and the same file twice changes nothing.

Reading, checking and encoding come first, and many rows are staged, so that the one transaction is short.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import polars as pl
from django.utils import timezone

from dolbom.service import bulk, clock, logbook
from dolbom.service.access import ADMIN, NURSE, OFFICER, Viewer
from dolbom.service.config import config
from dolbom.service.lots import lots
from dolbom.service.models import Consent, Guardian, Parcel, Resident, Volume
from dolbom.service.models.fields import tidy
from dolbom.service.models.people import current_row
from dolbom.service.registry import consent, home_files, records, staging
from dolbom.service.registry.admission import REFERS, check_consent, check_ids, check_unused, new_decisions, people_in
from dolbom.service.registry.revisions import touch
from dolbom.service.registry.rights import RIGHTS, writable
from dolbom.service.registry.staffing import accounts_by_name
from dolbom.service.watching.schedule import review
from dolbom.service.writes import writing
from dolbom.tables import TABLES, Reader, Source, note, refuse
from dolbom.tables.vocabulary import CUMULATIVE, GUARDIANS, INFECTIONS, PEOPLE
from dolbom.words import phrase

C = pl.col
PER_PERSON = ("zones", "guardians")  # a file has all of a person's: an old, wider zone would hide an outing


@dataclass
class Loading:
    """What an import does to one table: of its `rows`, so many are new or `changed`, and it `removed` so many."""

    table: str
    rows: pl.DataFrame
    changed: int = 0
    removed: int = 0
    records: list[staging.RecordChange] = field(default_factory=list)
    volumes: list[Volume] = field(default_factory=list)
    writes: list[AbstractContextManager[bulk.Write]] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, Any]:
        return {"table": self.table, "rows": len(self.rows), "changed": self.changed, "removed": self.removed}


def load(
    viewer: Viewer,
    sources: Mapping[str, Source],
    *,
    check: bool = False,
    basis: str = "",
    replace: bool | None = None,
    cumulative: bool | None = None,
    tz: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> list[Loading]:
    """Store these tables, or with `check` only say what would change.

    `basis` is a statutory one, recorded for everyone in a log who has given no consent. With `replace`, rows that the
    source lacks are removed. By default that holds only for the zones and guardians of the people that it names.
    """
    given = {writable(viewer, name): source for name, source in sources.items()}
    if replace and (kept := [name for name in given if name in ("people", "consents", *logbook.LOGS)]):
        refuse(phrase("bad.never_replaced", table=kept[0]), "--replace")
    reader = Reader(tz or config().tz.key, columns or {})
    drafts = {name: reader.draft(given[name], TABLES[name]) for name in RIGHTS if name in given}
    check_ids(viewer, drafts)
    on_basis = check_consent(viewer, drafts, basis.strip())
    tables = Reader.finish(drafts, reader.unused_columns())
    for column, name in REFERS.values():
        if replace and name in tables:
            check_unused(name, records.stored(name).join(tables[name], column, how="anti"), replaced=tables)
    if "cases" in tables and cumulative is not None:
        tables["cases"] = tables["cases"].with_columns(pl.lit(cumulative).alias(CUMULATIVE))
    loadings = [Loading(name, rows) for name, rows in tables.items()]
    for it in loadings:
        PLANS.get(it.table, _plan_records)(viewer, it, replace)
    if not check and (changing := [it for it in loadings if it.changed or it.removed]):
        _plan_conclusions(loadings, changing)
        _store(viewer, changing, on_basis)
    return loadings


def load_and_count(viewer: Viewer, table: str, source: Source, **options: Any) -> dict[str, Any]:
    """As `load`, for a caller in another process, to whom the rows themselves are of no use."""
    (done,) = load(viewer, {table: source}, **options)
    return done.counts


def _store(viewer: Viewer, loadings: list[Loading], on_basis: list[Consent]) -> None:
    changes = staging.Changes(
        [record for it in loadings for record in it.records], [volume for it in loadings for volume in it.volumes]
    )
    people = {it.table: people_in(it.rows) for it in loadings}
    concerned = {it.person for it in changes.records if it.person and it.row} | {it.person_id for it in changes.volumes}
    with ExitStack() as ready:
        writes = {it.table: [ready.enter_context(write) for write in it.writes] for it in loadings}
        commit = ready.enter_context(staging.staged(changes))
        with writing():
            for it in loadings:
                if it.table in logbook.LOGS and on_basis:
                    consent.store(viewer, on_basis)
                    on_basis = []
                for write in writes[it.table]:
                    write()
                touch(it.table)
                viewer.log("import", people[it.table], it.table)
            _check_still_registered(concerned)
            commit()
    if "consents" in writes:
        consent.finish_erasing()


def _check_still_registered(people: set[str]) -> None:
    """One of them may have been erased while the import was being read or written."""
    for some in lots(sorted(people), 10_000):
        registered = Resident.objects.select_for_update(no_key=True).filter(pk__in=some).values_list("pk", flat=True)
        if erased := set(some) - set(registered):
            refuse(phrase("bad.not_registered", value=min(erased)))


def _plan_consents(viewer: Viewer, loading: Loading, replace: bool | None) -> None:
    decisions, _ = new_decisions(loading.rows)
    loading.changed = len(decisions)
    loading.writes.append(nullcontext(lambda: consent.store(viewer, decisions)))


def _plan_people(viewer: Viewer, loading: Loading, replace: bool | None) -> None:
    rows = loading.rows if viewer.role == ADMIN else loading.rows.drop("nurse", strict=False)
    rows = rows.with_columns(pl.selectors.string().str.replace_all("\0", ""))
    declared = [name for name in PEOPLE.by_name if name in rows]
    answers = records.as_json(rows.drop(declared)) or ["{}"] * len(rows)
    existing, accounts, changed = Resident.objects.in_bulk(people_in(rows)), accounts_by_name(), []
    moved = []
    for given, further in zip(rows[declared].iter_rows(named=True), answers, strict=True):
        resident = existing.get(given["person"])
        if resident and viewer.role == OFFICER:  # the rest is the nurse's record
            given = {name: value for name, value in given.items() if name in INFECTIONS.by_name}
        else:
            given["answers"] = records.merged(resident.answers, further) if resident else further
        if not resident and viewer.role == NURSE:
            given["nurse"] = viewer.name
        if resident and replace is None and not given.get("nurse"):  # a file's blank takes nobody's nurse away
            given.pop("nurse", None)
        if "nurse" in given and not (resident and resident.nurse == given["nurse"]):
            given["carer_id"] = accounts.get(given["nurse"])
            if resident and replace is None and resident.carer_id not in (None, given["carer_id"]):
                moved.append(resident.pk)
        if not resident or any(getattr(resident, name) != value for name, value in given.items()):
            changed.append(resident or Resident())
            vars(changed[-1]).update(given)
    if existing and viewer.role == OFFICER and set(rows.columns) - set(INFECTIONS.by_name):
        note(phrase("note.only_statuses", count=len(existing)))
    if moved:
        note(phrase("note.other_nurse", people=moved[:5], count=len(moved)))
    if strangers := sorted({it.nurse for it in changed if it.nurse and not it.carer_id}):
        note(phrase("note.no_account", names=strangers[:5], count=len(strangers)))
    loading.changed = len(changed)
    loading.writes.append(bulk.inserting(changed, ["person"], [*list(PEOPLE.by_name)[1:], "answers", "carer"]))


def _plan_guardians(viewer: Viewer, loading: Loading, replace: bool | None) -> None:
    columns = list(GUARDIANS.by_name)
    rows = GUARDIANS.filled(loading.rows)[columns].fill_null("").rows()
    wanted = dict.fromkeys(tuple(map(tidy, row)) for row in rows)
    had = {tuple(row): pk for pk, *row in viewer.theirs(Guardian.objects.all()).values_list("pk", *columns)}
    named = set(people_in(loading.rows))
    stale = [pk for row, pk in had.items() if row not in wanted and (replace or (replace is None and row[0] in named))]
    fresh = [
        Guardian(person_id=row[0], **dict(zip(columns[1:], row[1:], strict=True))) for row in wanted if row not in had
    ]
    if unreachable := sum(not (it.phone or it.email) for it in fresh):
        note(phrase("note.unreachable_guardians", count=unreachable))
    loading.changed, loading.removed = len(fresh), len(stale)
    loading.writes += [nullcontext(Guardian.objects.filter(pk__in=stale).delete), bulk.inserting(fresh)]


def _plan_records(viewer: Viewer, loading: Loading, replace: bool | None) -> None:
    table, given = loading.table, records.of_frame(loading.table, loading.rows)
    named = {it.person for it in given}
    replacing = replace or (replace is None and table in PER_PERSON)
    stored = records.holding_for(table, None if replace or len(named) >= 500 else [it for it in named if it])
    in_stored_order = stored.order_by("id").values_list("key", "person", current_row())
    had = {key: (person, row) for key, person, row in in_stored_order.iterator()}
    changed = []
    for record in given:
        old = had.pop(record.key)[1] if record.key in had else ""
        row = records.merged(old, record.row) if old and not replacing else record.row
        if row != old:
            changed.append(record._replace(row=row) if row != record.row else record)
    if replace and viewer.role == NURSE:
        named = set(viewer.residents().values_list("pk", flat=True))
    whole = replace and viewer.role != NURSE
    removed = [
        staging.RecordChange(table, key, person, "")
        for key, (person, _) in had.items()
        if replacing and (whole or person in named)
    ]
    loading.changed, loading.removed, loading.records = len(changed), len(removed), [*removed, *changed]
    affected = {it.person for it in loading.records}
    loading.writes.append(nullcontext(lambda: review(table, affected)))


def _plan_log(viewer: Viewer, loading: Loading, replace: bool | None) -> None:
    table, now, parcels = loading.table, clock.now(), []
    rows, complete_until = _in_local_time(loading.rows), None
    if table == "fixes":
        rows = _outside_pauses(rows)
        # As in the brief, a file of fixes is complete to the end of its last day, or to the present.
        last_day = rows["time"].dt.date().max()
        complete_until = min(clock.midnight(last_day + timedelta(1)), now) if isinstance(last_day, date) else None
    for person, own in logbook.not_yet_stored(table, rows):
        loading.changed += len(own)
        loading.volumes += logbook.volumes_of(table, person, own, now)
        span = {"first": own["time"][0], "last": own["time"][-1], "complete_until": complete_until}
        parcels.append(Parcel(person_id=person, table=table, **span))
    days = config().keep_location_days
    if table == "fixes" and (old := (rows["time"].dt.date() < clock.today() - timedelta(days)).sum()):
        note(phrase("note.old_fixes", count=old, days=days))

    def check_again() -> None:
        kind, theirs = consent.NEEDED[table], {it.person_id for it in parcels}
        allowed = Resident.objects.select_for_update(no_key=True).filter(**{f"{kind}__in": consent.IN_FORCE})
        if lacking := theirs - set(allowed.values_list("pk", flat=True)):
            refuse(phrase("bad.no_consent", kind=phrase(f"consent.{kind}"), value=min(lacking)), table)

    loading.writes += [nullcontext(check_again), bulk.inserting(parcels)]


def _plan_conclusions(loadings: list[Loading], changing: list[Loading]) -> None:
    """Where homes' logs have grown, what their files tell is stored with the last of them."""
    if grown := [it for it in changing if it.table in home_files.HOME_LOGS]:
        files = {it.table: _in_local_time(it.rows) for it in loadings if it.table in home_files.HOME_LOGS}
        if conclusions := home_files.conclude(files):
            grown[-1].writes.append(nullcontext(conclusions.store))


def _in_local_time(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(C("time").dt.convert_time_zone(config().tz.key))


def _outside_pauses(fixes: pl.DataFrame) -> pl.DataFrame:
    stopped = Consent.objects.filter(kind=consent.LOCATION).exclude(state__in=consent.IN_FORCE)
    kept = fixes
    for person in set(stopped.values_list("person", flat=True)) & set(people_in(fixes)):
        for start, end in consent.pauses(person):
            kept = kept.remove(C("time").is_between(timezone.localtime(start), timezone.localtime(end)), person=person)
    if len(kept) < len(fixes):
        note(phrase("note.paused_fixes", count=len(fixes) - len(kept)))
    return kept


PLANS = {
    "people": _plan_people,
    "consents": _plan_consents,
    "guardians": _plan_guardians,
    **dict.fromkeys(logbook.LOGS, _plan_log),
}
