"""Which roles may read and write each table. A nurse's rights end at their own residents."""

from typing import NamedTuple

from dolbom.service.access import ADMIN, ANALYST, CARERS, NURSE, OFFICER, Viewer
from dolbom.service.models import Role
from dolbom.tables import TABLES, pick

EVERYONE, TRACERS, STUDY = tuple(Role), (ADMIN, NURSE, OFFICER), (*CARERS, ANALYST)


class Rights(NamedTuple):
    read: tuple[Role, ...]
    write: tuple[Role, ...] = ()


# In the order in which an import stores them.
RIGHTS = {
    "people": Rights(EVERYONE, TRACERS),
    "consents": Rights(CARERS, CARERS),
    "guardians": Rights(CARERS, CARERS),
    "infections": Rights(EVERYONE, TRACERS),
    "places": Rights(TRACERS, (ADMIN, OFFICER)),
    "visits": Rights(TRACERS, TRACERS),
    "regions": Rights(EVERYONE, (ADMIN, OFFICER)),
    "cases": Rights(EVERYONE, (ADMIN, OFFICER)),
    "flows": Rights(EVERYONE, (ADMIN, OFFICER)),
    "programmes": Rights(EVERYONE, (ADMIN,)),
    "questions": Rights(EVERYONE, (ADMIN,)),
    "enrolments": Rights(STUDY, CARERS),
    "zones": Rights(CARERS, CARERS),
    "edits": Rights(CARERS, CARERS),
    "sensors": Rights(CARERS, CARERS),
    "false_alerts": Rights(CARERS, CARERS),
    "falls": Rights(STUDY, CARERS),
    "fixes": Rights(CARERS, CARERS),
    "events": Rights(STUDY, CARERS),
    "heartbeats": Rights(STUDY, CARERS),
    "motion": Rights(STUDY, CARERS),
    "findings": Rights(STUDY),
    "alerts": Rights(STUDY),
    "messages": Rights(CARERS),
    "contacts": Rights(CARERS),
    "snoozes": Rights(CARERS),
    "devices": Rights(CARERS),
    "audit": Rights((ADMIN,)),
}


def readable(viewer: Viewer, name: str) -> str:
    """The table that goes by this name, in either language."""
    table = _called(name)
    viewer.require(*pick(RIGHTS, table, "TABLE").read)
    return table


def writable(viewer: Viewer, name: str) -> str:
    table = _called(name)
    viewer.require(*pick({name: it for name, it in RIGHTS.items() if it.write}, table, "TABLE").write)
    return table


def _called(name: str) -> str:
    return next((table.name for table in TABLES.values() if table.is_called(name)), name)
