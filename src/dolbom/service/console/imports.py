"""Import: drop files, see how they were understood, and store them. And export."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, re_path
from django.views.decorators.http import require_safe

from dolbom.service import attention, briefs, clock
from dolbom.service.access import ADMIN, ANALYST, NURSE, OFFICER, NotFound, Viewer
from dolbom.service.console.forms import attempt, get_or_post, posted
from dolbom.service.console.today.papers import Build
from dolbom.service.downloads import download, export
from dolbom.service.models import Job
from dolbom.service.night import jobs
from dolbom.service.registry import uploads
from dolbom.service.registry.consent import NEEDED
from dolbom.service.registry.rights import RIGHTS
from dolbom.service.registry.uploads import Upload
from dolbom.service.web import page
from dolbom.tables import TABLES, workbook
from dolbom.words import language

IMPORTERS, EXPORTERS = (ADMIN, NURSE, OFFICER), (ADMIN, OFFICER, ANALYST)


def _writable(viewer: Viewer) -> list[str]:
    return [name for name, rights in RIGHTS.items() if viewer.role in rights.write]


def _begin(viewer: Viewer, upload: Upload, kind: str, **arguments: object) -> HttpResponse:
    """The job may start at once, so what it reads is saved first."""
    upload.report = upload.report if kind == "store" else None
    upload.save()
    jobs.ask(kind, viewer.user, upload=upload.key, address=viewer.address, **arguments)
    return redirect(f"/import/{upload.key}")


@get_or_post
@page(*IMPORTERS)
def start(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        with attempt(request):
            return _begin(viewer, uploads.receive(viewer, request.FILES.getlist("files")), "check")
        return redirect("/import")
    return render(request, "console/import.html", {"tables": _writable(viewer)})


@get_or_post
@page(*IMPORTERS)
def review(request: HttpRequest, viewer: Viewer, key: str) -> HttpResponse:
    upload, doing = Upload.of(request.user.pk, key), request.POST.get("do")
    job = Job.objects.filter(user=viewer.user, kind__in=("check", "store"), arguments__upload=key).order_by("id").last()
    working = job is not None and job.state in (Job.State.WAITING, Job.State.RUNNING)
    report, today = upload.report or {}, clock.today().isoformat()
    # Old files make sense as a first trial, but must not put a past day in place of everybody's list.
    day = report.get("last_day") if attention.latest_brief() is None else None
    choice = Build(posted(request, "store"), initial={"on": min(day or today, today)})
    if doing == "discard":
        upload.discard()
        return redirect("/import")
    if doing and not (working or upload.stored):
        if _choose(viewer, upload, request.POST) or doing == "check":
            return _begin(viewer, upload, "check")
        if viewer.role == NURSE:
            return _begin(viewer, upload, "store", brief={})
        if choice.is_valid():
            with attempt(request, choice):
                brief = briefs.arguments(choice.cleaned_data["on"], [choice.cleaned_data["disease"]])
                return _begin(viewer, upload, "store", brief=brief)
    facts = {
        "upload": upload,
        "job": job,
        "working": working,
        "report": report,
        "tables": [_with_columns(it) for it in report.get("tables", [])],
        "writable": _writable(viewer),
        "choice": None if viewer.role == NURSE else choice,
        "logs": bool(NEEDED.keys() & upload.sources().keys()),
        "cases": "cases" in upload.sources(),
        "brief": Job.objects.filter(pk=upload.brief or 0).first(),
    }
    return render(request, "console/import_review.html", facts)


def _choose(viewer: Viewer, upload: Upload, given: Any) -> bool:
    """Take the form's choices, and say whether they differ from those that were checked."""
    before = upload.model_copy(deep=True)
    for number, file in enumerate(upload.files):
        if (table := given.get(f"file{number}")) in ("", *_writable(viewer)):
            file.table = table
    for table in (upload.report or {}).get("tables", []):
        for column in TABLES[table["name"]].by_name:
            key, matched = f"{table['name']}.{column}", table["matched"].get(column, "")
            if given.get(key, matched) != matched:
                upload.columns[key] = given[key]
    if upload.files != before.files:
        upload.columns = {key: it for key, it in upload.columns.items() if key.split(".")[0] in upload.sources()}
    upload.basis = given.get("basis", "").strip()[:500]
    upload.cumulative = {"yes": True, "no": False}.get(given.get("cumulative"))
    return upload != before


def _with_columns(table: dict[str, Any]) -> dict[str, Any]:
    declared, lang = TABLES[table["name"]].by_name, language()
    labels = {name: workbook.header_of(column, lang) for name, column in declared.items()}
    fields = [(name, labels[name], it.required, table["matched"].get(name, "")) for name, it in declared.items()]
    return table | {"fields": fields, "labels": [labels.get(name, name) for name in table["columns"]]}


@require_safe
@page(*IMPORTERS)
def template(request: HttpRequest, viewer: Viewer, table: str) -> HttpResponse:
    if table not in TABLES:
        raise NotFound
    name = TABLES[table].korean if language() == "ko" else table
    return download(f"{name}.xlsx", workbook.template(TABLES[table], language()))


@require_safe
@page(*EXPORTERS)
def exports(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    readable = [name for name, rights in RIGHTS.items() if viewer.role in rights.read]
    if (table := request.GET.get("table")) in readable:
        with attempt(request):
            return export(viewer, table, "xlsx" if request.GET.get("as") == "xlsx" else "csv")
    return render(request, "console/export.html", {"tables": readable})


urlpatterns = [
    path("import", start),
    path("import/template/<table>", template),
    re_path(r"^import/(?P<key>[0-9a-f]{32})$", review),
    path("export", exports),
]
