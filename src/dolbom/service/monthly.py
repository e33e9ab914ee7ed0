"""A month's totals, fit to leave the centre."""

from datetime import date, timedelta

import polars as pl
from django.db.models import Count, Q

from dolbom.kinds import FINDING_KINDS
from dolbom.service.access import ADMIN, CARERS, Viewer
from dolbom.service.clock import midnight
from dolbom.service.models import Alert, Contact
from dolbom.words import phrase, say

FEWEST = 5
OUTCOMES = ("real", "false", "unjudged")


def totals(viewer: Viewer, month: date) -> pl.DataFrame:
    """Of a nurse's own residents, without those whom they cover for, or for an admin of everyone.

    Counts are rounded, since a nurse's file can be subtracted from the centre's, or yesterday's from today's. A sum is
    of the figures as shown, so that it says nothing that they do not.
    """
    viewer.require(*CARERS)
    first = month.replace(day=1)
    start, end = (midnight(it) for it in (first, (first + timedelta(31)).replace(day=1)))
    own = Q() if viewer.role == ADMIN else Q(person__carer=viewer.user)
    alerts = Alert.objects.filter(own, raised_at__gte=start, raised_at__lt=end).exclude(verdict=Alert.Verdict.TEST)
    counts = {outcome: {f"kind.{kind}": 0 for kind in FINDING_KINDS} for outcome in OUTCOMES}
    for verdict, kind, count in alerts.values_list("verdict", "kind").annotate(Count("pk")):
        counts[verdict if verdict in OUTCOMES else "unjudged"][f"kind.{kind}"] += count
    contacts = Contact.objects.filter(own, at__gte=start, at__lt=end)
    made = dict(contacts.values_list("kind").annotate(Count("pk")))
    counts["contacts"] = {f"contacted.{kind}": made.get(kind, 0) for kind in ("call", "visit")}
    viewer.log("export", detail=f"totals {first:%Y-%m}")

    rows = []
    for group, cells in counts.items():
        shown = {key: FEWEST * round(count / FEWEST) for key, count in cells.items() if count >= FEWEST}
        lines = [(key, shown.get(key), "totals.rounded" if key in shown else "totals.hidden") for key in cells]
        lines.append(("totals.sum", sum(shown.values()) or None, "totals.shown_only"))
        rows += [
            (f"{first:%Y-%m}", _said(f"totals.{group}"), _said(key), count, _said(remark))
            for key, count, remark in lines
        ]
    columns = {"month": pl.String, "group": pl.String, "item": pl.String, "count": pl.Int64, "remark": pl.String}
    return pl.DataFrame(rows, {_said(f"totals.{name}"): dtype for name, dtype in columns.items()}, orient="row")


def _said(key: str) -> str:
    return say(phrase(key))
