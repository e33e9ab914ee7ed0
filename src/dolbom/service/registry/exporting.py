"""Any table as one viewer may see it, and everything about one person."""

import io
import zipfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
from django.db.models import Q, QuerySet, Sum, Value
from django.db.models.functions import Greatest, Length, Replace
from django.utils.crypto import salted_hmac

from dolbom.risk.rooms import without_households
from dolbom.service import logbook
from dolbom.service.access import ADMIN, ANALYST, CARERS, NURSE, OFFICER, Viewer, one
from dolbom.service.models import (
    Alert,
    Audit,
    Change,
    Consent,
    Contact,
    Device,
    Guardian,
    Message,
    Resident,
    Sensor,
    Snooze,
)
from dolbom.service.registry import records
from dolbom.service.registry.rights import RIGHTS, readable
from dolbom.tables import FINDINGS, TABLES, in_words, refuse, to_bytes
from dolbom.tables.vocabulary import CONSENTS, GUARDIANS, INFECTIONS
from dolbom.words import phrase

C = pl.col
TYPES: dict[str, pl.DataType] = {
    "DateTimeField": pl.Datetime(),
    "DateField": pl.Date(),
    "FloatField": pl.Float64(),
    "BooleanField": pl.Boolean(),
    "TextField": pl.String(),
    "ForeignKey": pl.String(),
}
# The tables that have a model: their rows, the way to their person, and their columns.
MODELLED: dict[str, tuple[QuerySet[Any], str, Sequence[str]]] = {
    "findings": (Alert.objects.filter(withdrawn=False), "person", list(FINDINGS.by_name)[1:]),
    "alerts": (Alert.objects.all(), "person", ("id", "kind", "raised_at", "created", "state", "verdict", "withdrawn")),
    "messages": (
        Message.objects.all(),
        "alert__person",
        ("id", "created", "step", "recipient", "address", "state", "attempts", "tried", "error"),
    ),
    "guardians": (Guardian.objects.all(), "person", list(GUARDIANS.by_name)[1:]),
    "consents": (Consent.objects.all(), "person", (*list(CONSENTS.by_name)[1:], "at", "recorded_by")),
    "contacts": (Contact.objects.all(), "person", ("kind", "at", "note", "by")),
    "snoozes": (Snooze.objects.all(), "person", ("kind", "programme", "until", "by", "at")),
    "devices": (
        Device.objects.all(),
        "person",
        ("id", "kind", "name", "topic", "added", "revoked", "heard", "battery", "unusable", "fault", "at_qos_0"),
    ),
}
TIMED = (*logbook.LOGS, "audit")
FOR_OFFICERS = ("name", "phone", "address", "age", "sex", "region", *list(INFECTIONS.by_name)[1:])


def table(
    viewer: Viewer,
    name: str,
    *,
    person: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    ids: bool = False,
    action: str = "export",
    most_rows: int | None = None,
) -> pl.DataFrame:
    """The table, with reasons still as phrases. `since` and `until` bound a log, and `ids` numbers records.

    A download gives `most_rows`, since a centre's whole log would not fit in the server's memory.
    """
    name = readable(viewer, name)
    scope = scope_of(viewer, name, person, bounded=bool(since or until))
    theirs = Q() if scope is None else Q(person__in=scope)
    entries = audit_entries(person, since, until)
    if most_rows and name in TIMED:
        held = _audited(entries) if name == "audit" else logbook.rows_held(name, theirs, since, until)
        if held > most_rows:
            refuse(phrase("bad.export_size", limit=most_rows), name)
    if name == "audit":
        return as_seen(viewer, name, audit_rows(entries, person), action)
    return as_seen(viewer, name, rows_of(name, scope, since, until, ids), action)


def scope_of(viewer: Viewer, name: str, person: str | None, *, bounded: bool) -> QuerySet[Resident] | None:
    """Whose rows of a readable table are meant, or None for everyone's."""
    if bounded and name not in TIMED:
        refuse(phrase("bad.not_a_log", tables=TIMED), name)
    if viewer.role == ANALYST:
        viewer.require(*[ANALYST] * (person is None))  # asking by id would undo the pseudonyms
    scope = viewer.named() if viewer.role == NURSE or (viewer.role, name) == (OFFICER, "people") else None
    if person is not None:
        scope = Resident.objects.filter(pk=person)
        if name != "audit":
            one(viewer.named(), person)
    return scope


def as_seen(viewer: Viewer, name: str, rows: pl.DataFrame, action: str) -> pl.DataFrame:
    """What the viewer's role may see of these rows. It is logged that they did."""
    shown = rows["person"].drop_nulls().unique(maintain_order=True) if "person" in rows and name != "audit" else ()
    viewer.log(action, shown, name)
    if viewer.role == NURSE and name == "places":  # a household's row tells where a colleague's resident lives
        return without_households(rows)
    if viewer.role == OFFICER and name == "people":
        return rows.select("person", *FOR_OFFICERS)
    return _for_analyst(name, rows) if viewer.role == ANALYST and "person" in rows else rows


def rows_of(
    name: str, scope: QuerySet[Resident] | None, since: datetime | None, until: datetime | None, ids: bool
) -> pl.DataFrame:
    if name in logbook.LOGS:
        people = logbook.people_with(name) if scope is None else list(scope.values_list("pk", flat=True))
        return logbook.read(name, people, since, until)
    return framed(name, stored(name, scope), ids)


def stored(name: str, scope: QuerySet[Resident] | None) -> QuerySet[Any]:
    """The database's rows of a table that is no log."""
    if name == "people":
        return Resident.objects.all() if scope is None else scope
    if name in MODELLED:
        rows, path, _ = MODELLED[name]
        return rows.all() if scope is None else rows.filter(**{f"{path}__in": scope})
    return records.holding_for(name, scope)


def framed(name: str, rows: QuerySet[Any], ids: bool) -> pl.DataFrame:
    if name == "people":
        return records.people_frame(rows)
    if name not in MODELLED:
        return records.to_frame(name, rows, ids=ids)
    _, path, columns = MODELLED[name]
    if ids and name == "guardians":
        return _of_model(rows, path, (*columns, "id")).rename({"id": "record"})
    frame = _of_model(rows, path, columns)
    return frame.sort("person", "raised_at", "kind", "start") if name == "findings" else frame


def worded(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Only a finding's reason is a phrase. A column of that name in any other table is somebody's own text."""
    return in_words(rows) if name == "findings" else rows


def _of_model(rows: QuerySet[Any], path: str, columns: Sequence[str]) -> pl.DataFrame:
    return records.frame_of(
        rows.order_by("pk").values_list(path, *columns), pl.Schema({"person": pl.String(), **_types(rows, columns)})
    )


def listing(rows: QuerySet[Any], fields: Sequence[str]) -> pl.DataFrame:
    """Rows about no resident as a table. The field `user__username` becomes the column `user`."""
    return records.frame_of(rows.values_list(*fields), _types(rows, [it.partition("__")[0] for it in fields]))


def _types(rows: QuerySet[Any], columns: Sequence[str]) -> pl.Schema:
    return pl.Schema({it: TYPES.get(rows.model._meta.get_field(it).get_internal_type(), pl.Int64()) for it in columns})


def audit_entries(person: str | None, since: datetime | None, until: datetime | None) -> QuerySet[Audit]:
    wanted = {"people__contains": person and f"\n{person}\n", "at__gte": since, "at__lte": until}
    return Audit.objects.filter(**{name: value for name, value in wanted.items() if value})


def _audited(entries: QuerySet[Audit]) -> int:
    """About how many rows `audit_rows` must make: an entry has a line for each person."""
    lines = Length("people") - Length(Replace("people", Value("\n")))
    return int(entries.aggregate(rows=Sum(Greatest(lines - 1, 1), default=0))["rows"])


def audit_rows(entries: QuerySet[Audit], person: str | None) -> pl.DataFrame:
    """A row for each person that an entry is about."""
    rows = _of_model(entries, "people", ("at", "who", "address", "action", "detail"))
    rows = rows.with_columns(C("person").str.strip_chars("\n").replace("", None).str.split("\n")).explode("person")
    return rows.filter(person=person) if person else rows


def pseudonym(person: str) -> str:
    return salted_hmac("pseudonym", person, algorithm="sha256").hexdigest()[:16]


def _for_analyst(name: str, rows: pl.DataFrame) -> pl.DataFrame:
    """No names, no places, and no column that nobody declared, since it may hold either."""
    if name == "people":
        asked = set(records.stored("questions")["column"]) - set(TABLES[name].by_name)
        kept = [*INFECTIONS.by_name, "age", "sex", *asked]
    else:
        kept = [it for it in (TABLES[name].by_name if name in TABLES else rows.columns) if it != "reason"]
    hidden = {it: pseudonym(it) for it in rows["person"].unique()}
    shown = rows[[it for it in rows.columns if it in kept]].with_columns(C("person").replace(hidden))
    return shown.sort("person", maintain_order=True)  # the order of the real ids would tell who is who


def dossier(viewer: Viewer, person: str) -> bytes:
    """All that is stored about one person, as a ZIP of CSV files."""
    viewer.require(*CARERS)
    resident, packed = viewer.resident(person), io.BytesIO()
    scope = Resident.objects.filter(pk=resident.pk)
    personal = [name for name in RIGHTS if name in MODELLED or (name in TABLES and "person" in TABLES[name].by_name)]
    tables = {name: rows_of(name, scope, None, None, False) for name in (*personal, records.GPS_VISITS)}
    tables["standing"] = _of_model(scope, "person", ("standing", "added", "visit_days"))
    located = Alert.objects.filter(person=resident, located_at__isnull=False)
    tables["alarm_positions"] = _of_model(located, "person", ("kind", "located_at", "lat", "lon", "accuracy_m"))
    sensors = Sensor.objects.filter(device__person=resident)
    tables["hub_sensors"] = _of_model(sensors, "device__person", ("name", "role", "marked_sos", "heard", "battery"))
    changes = Change.objects.filter(alert__person=resident)
    tables["alert_changes"] = _of_model(changes, "alert__kind", ("at", "what", "by", "note")).rename({"person": "kind"})
    if viewer.role == ADMIN:
        tables["audit"] = audit_rows(audit_entries(resident.pk, None, None), resident.pk)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, rows in tables.items():
            if len(own := rows.filter(person=resident.pk) if "person" in rows else rows):
                archive.writestr(f"{name}.csv", to_bytes(worded(name, own), Path("it.csv")))
    viewer.log("export", [resident.pk], "everything")
    return packed.getvalue()
