"""Files as answers, for the API and the pages alike."""

from datetime import datetime
from pathlib import Path
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from dolbom.service import analysis
from dolbom.service.access import Viewer
from dolbom.service.registry import exporting
from dolbom.service.registry.rights import readable
from dolbom.tables import to_bytes

LARGEST_EXPORT = 1_000_000


def download(name: str, content: bytes) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, "application/octet-stream", headers=headers)


def export(
    viewer: Viewer,
    table: str,
    format: str,
    *,
    person: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> HttpResponse:
    name = readable(viewer, table)
    file, bounds = f"{name}.{format}", {"person": person, "since": since, "until": until, "most_rows": LARGEST_EXPORT}
    return download(file, analysis.FILES.ask("downloads.table_as_file", viewer, name, file, **bounds))


def table_as_file(viewer: Viewer, name: str, file: str, **bounds: Any) -> bytes:
    rows = exporting.table(viewer, name, **bounds)
    return to_bytes(exporting.worded(name, rows), Path(file))


def dossier(viewer: Viewer, person: str, file: str) -> HttpResponse:
    """All that is stored about one person."""
    return download(file, analysis.FILES.ask("registry.exporting.dossier", viewer, viewer.resident(person).pk))
