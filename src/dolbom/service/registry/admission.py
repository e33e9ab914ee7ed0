"""What an import must satisfy beyond the reader's rules: known residents, the viewer's own, and consent."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

import polars as pl

from dolbom.service import clock
from dolbom.service.access import ADMIN, NURSE, Viewer
from dolbom.service.models import Consent, Resident
from dolbom.service.models.fields import tidy
from dolbom.service.registry import consent, records
from dolbom.service.watching.schedule import AHEAD
from dolbom.tables import InputError, Problem
from dolbom.tables.draft import Draft
from dolbom.tables.layout import EVERYONE
from dolbom.tables.vocabulary import CONSENTS
from dolbom.words import phrase

C = pl.col
LONGEST_ID, TOLD = 100, 20
REFERS = {"visits": ("place", "places"), "enrolments": ("programme", "programmes")}


def people_in(rows: pl.DataFrame) -> list[str]:
    return rows["person"].drop_nulls().unique(maintain_order=True).to_list() if "person" in rows else []


def check_ids(viewer: Viewer, drafts: Mapping[str, Draft]) -> None:
    about = [it for it in drafts.values() if "person" in it.table.by_name and it.has("person")]
    everyone = set(Resident.objects.values_list("pk", flat=True)) if about else set()
    known = set(viewer.residents().values_list("pk", flat=True)) if about and viewer.role == NURSE else everyone
    if (people := drafts.get("people")) and people.has("person"):
        people.refuse(C("person").is_in(everyone - known), "person", phrase("bad.not_yours"))
        odd = (C("person").str.len_chars() > LONGEST_ID) | C("person").str.contains(r"[\x00-\x1f*]|(^|/)\.*(/|$)")
        people.refuse(odd, "person", phrase("bad.odd_id", longest=LONGEST_ID))
        # Excel drops leading zeros, which would make everyone a new resident.
        loose = {it.lower().lstrip("0"): it for it in everyone}
        slips = [it for it in people_in(people.frame) if it not in everyone and it.lower().lstrip("0") in loose]
        if len(slips) and not {loose[it.lower().lstrip("0")] for it in slips} <= set(people.frame["person"]):
            people.refuse(C("person").is_in(slips), "person", phrase("bad.id_spelling", target="people"))
        known = known | set(people_in(people.frame))
    for draft in about:
        shared = draft.table.name in ("zones", "sensors") and viewer.role == ADMIN
        allowed = known | {EVERYONE} if shared and draft.table.name == "zones" else known
        blank = draft.table.name == "sensors" and not shared
        draft.refuse((~C("person").is_in(allowed)).fill_null(blank), "person", phrase("bad.not_registered"))
    if viewer.role != ADMIN and (sensors := drafts.get("sensors")) and not sensors.has("person"):
        sensors.problems.append(Problem(phrase("bad.not_registered", value=EVERYONE), sensors.source))
    for name, (column, target) in REFERS.items():
        alone = name in drafts and drafts[name].has(column) and target not in drafts  # or the reader checks them
        if alone and (ids := set(records.stored(target)[column])):
            drafts[name].refuse(~C(column).is_in(ids), column, phrase("bad.unknown_id", target=target))


def check_unused(table: str, removed: pl.DataFrame, replaced: Collection[str] = ()) -> None:
    """Refuse to remove rows to which stored ones refer, unless those are `replaced` too."""
    for user, (column, target) in REFERS.items():
        if target == table and user not in replaced and len(removed):
            used = sorted(set(removed[column]) & set(records.stored(user)[column]))
            if used:
                raise InputError(Problem(phrase("bad.still_used", table=user), it) for it in used[:TOLD])


def check_consent(viewer: Viewer, drafts: Mapping[str, Draft], basis: str) -> list[Consent]:
    """Refuse rows that nothing allows us to keep, and return the statutory bases to record."""
    today, states = clock.today(), {}
    if (decided := drafts.get("consents")) and decided.has("person", "kind", "basis"):
        decided.frame = CONSENTS.filled(decided.frame)
        decided.refuse(C("date") > today, "date", phrase("bad.future_consent"))
        decided.refuse((C("state") == "paused") & (C("kind") != "location"), "state", phrase("bad.pause"))
        granted = C("state").fill_null("given").is_in(["given", "statutory"])
        decided.refuse(granted & C("basis").is_null(), "basis", phrase("bad.no_basis"))
        if not decided.problems:
            decisions, unclear = new_decisions(decided.frame)
            states = {(it.person_id, it.kind): it.state for it in decisions}
            undated = C("person").is_in(unclear) & C("date").is_null() & ~granted
            decided.refuse(undated, "state", phrase("bad.undated_stop"))
    recorded = {}
    for name, kind in consent.NEEDED.items():
        if (draft := drafts.get(name)) is None or not draft.has("person", "time"):
            continue
        stood = dict(viewer.residents().values_list("pk", kind.value))  # a refusal must not tell of another's
        now = {it: states.get((it, kind), stood.get(it, "")) for it in people_in(draft.frame)}
        lacking = [it for it, state in now.items() if state not in consent.IN_FORCE and (state or not basis)]
        lacking = [it for it in lacking if it in stood or "people" in drafts]
        draft.refuse(C("person").is_in(lacking), "person", phrase("bad.no_consent", kind=phrase(f"consent.{kind}")))
        draft.refuse(C("time").dt.epoch("s") > (clock.now() + AHEAD).timestamp(), "time", phrase("bad.future_time"))
        for person in (it for it, state in now.items() if basis and not state):
            recorded[person, kind] = Consent(person_id=person, kind=kind, state="statutory", basis=basis, date=today)
    return list(recorded.values())


class Decision(NamedTuple):
    person_id: str
    kind: str
    state: str
    given_by: str
    basis: str
    date: date | None


def new_decisions(rows: pl.DataFrame) -> tuple[list[Consent], list[str]]:
    """Those that are not on record, by date, and the people for whom that cannot be told.

    These have agreed again since a withdrawal or a pause, and the file ends with such a one again, with no date. To
    take it for the old one would ignore their wish, and to take it for a new one might erase their data.
    """
    today = clock.today()
    filled = CONSENTS.filled(rows).with_columns(C("state").fill_null("given"), C("given_by", "basis").fill_null(""))
    given = [
        Decision(person, kind, state, tidy(by), tidy(basis), on)
        for person, kinds, state, by, basis, on in filled[list(CONSENTS.by_name)].rows()
        for kind in consent.KINDS[kinds]
    ]
    given.sort(key=lambda it: it.date or today)
    history = [Decision(*it) for it in Consent.objects.order_by("date", "id").values_list(*Decision._fields)]
    had = {*history, *(it._replace(date=None) for it in history)}
    standing, last = ({(it.person_id, it.kind): it for it in some} for some in (history, given))
    again = [
        it
        for whose, it in last.items()
        if it in had and it.state not in consent.IN_FORCE and standing[whose].state in consent.IN_FORCE
    ]
    new = [it for it in given if it not in had] + [it for it in again if it.date == today]
    found = [Consent(**it._replace(date=it.date or today)._asdict()) for it in new]
    return found, [it.person_id for it in again if not it.date]
