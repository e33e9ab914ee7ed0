"""The admin's pages: staff, cover and duty, channels, devices, the audit log, and health."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, Exists, F, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe
from django_otp.plugins.otp_totp.models import TOTPDevice

from dolbom.service import accounts, clock, doctor, timekeeping
from dolbom.service.access import ADMIN, Viewer, one
from dolbom.service.alerts import channels, setup
from dolbom.service.alerts.states import UNASKED
from dolbom.service.config import config
from dolbom.service.console import audit_log
from dolbom.service.console.forms import (
    Day,
    Form,
    Moment,
    attempt,
    carers,
    choices,
    done,
    form_for,
    get_or_post,
    posted,
    row_number,
    row_to,
    typed,
)
from dolbom.service.models import Alert, Cover, Duty, Notice, Role, User
from dolbom.service.registry import devices, staffing
from dolbom.service.registry.exporting import audit_entries
from dolbom.service.web import page

TABS = ("users", "roster", "channels", "devices", "audit", "health")
ROWS, VERDICT_DAYS = 50, 90


def _show(request: HttpRequest, tab: str, template: str = "", /, **facts: object) -> HttpResponse:
    return render(request, f"console/admin/{template or tab}.html", {"tab": tab, "tabs": TABS, **facts})


class Staff(Form):
    family = "admin"
    username = forms.CharField(max_length=64)
    name = forms.CharField(max_length=100, required=False)
    role = forms.ChoiceField(choices=choices("role", Role.values), initial=Role.NURSE)
    phone = forms.CharField(max_length=30, required=False)
    email = forms.EmailField(required=False)


class StaffChange(Staff):
    username = None  # type: ignore[assignment]
    is_active = forms.BooleanField(required=False)


def _link(request: HttpRequest, viewer: Viewer, user: User) -> HttpResponse:
    """Shown once, as the answer to the request that made it."""
    path = accounts.invite(viewer, user.username)
    link = config().url.rstrip("/") + path if config().connected else request.build_absolute_uri(path)
    return _show(request, "users", "secret", account=user, link=link)


@get_or_post
@page(ADMIN)
def users(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = Staff(request.POST or None)
    if form.is_valid():
        with attempt(request, form):
            return _link(request, viewer, accounts.add(viewer, **form.cleaned_data))
    everyone = accounts.users(viewer).annotate(
        in_care=Count("residents"), paired=Exists(TOTPDevice.objects.filter(user=OuterRef("pk")))
    )
    return _show(request, "users", form=form, users=everyone.order_by("-is_active", "role", "username"))


@get_or_post
@page(ADMIN)
def user(request: HttpRequest, viewer: Viewer, user: int) -> HttpResponse:
    found, doing = one(accounts.users(viewer), user), request.POST.get("do")
    form = StaffChange(posted(request, "save"), initial=vars(found))
    with attempt(request, form if doing == "save" else None):
        if form.is_valid():
            accounts.change(viewer, found.username, **form.cleaned_data)
            done(request, "ui.saved")
            return redirect("/admin")
        if doing == "invite":
            return _link(request, viewer, found)
        if doing == "token":
            return _show(request, "users", "secret", account=found, token=accounts.add_token(viewer, found.username))
        if doing == "test":
            setup.send_test(viewer, user=found)
            done(request, "account.test_sent")
            return redirect("/admin/channels")
        if token := row_to(request, "revoke"):
            accounts.revoke_token(viewer, token)
            return redirect(request.path)
    return _show(request, "users", "user", form=form, account=found, tokens=accounts.tokens(viewer).filter(user=found))


class NewCover(Form):
    family = "admin"
    nurse = forms.ChoiceField(choices=carers)
    colleague = forms.ChoiceField(choices=lambda: [("", "–"), *carers()])
    start = Day(initial=clock.today)
    end = Day(initial=clock.today)


class NewDuty(Form):
    family = "admin"
    who = forms.ChoiceField(choices=carers)
    start = Moment()
    end = Moment()


@get_or_post
@page(ADMIN)
def roster(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    now = clock.now()
    duties = list(staffing.duties(viewer))
    start = max((it.end for it in duties), default=now.replace(minute=0))  # the next turn follows the last
    cover = form_for(request, "cover", NewCover)
    duty = form_for(request, "duty", NewDuty, initial={"start": start, "end": start + timedelta(7)})
    for form, add in ((cover, staffing.add_cover), (duty, staffing.add_duty)):
        if form.is_valid():
            with attempt(request, form):
                add(viewer, *form.cleaned_data.values())
                return redirect(request.path)
    for name, kind in (("remove_cover", Cover), ("remove_duty", Duty)):
        if row := row_to(request, name):
            staffing.remove(viewer, kind, row)
            return redirect(request.path)
    facts = {"cover": cover, "duty": duty, "covers": staffing.covers(viewer), "duties": duties, "now": now}
    return _show(request, "roster", **facts, unmanned=not any(it.start <= now for it in duties))


class NewChannel(Form):
    family = "admin"
    channel = forms.CharField(max_length=100)
    url = forms.CharField(max_length=2000, widget=forms.PasswordInput({"autocomplete": "off"}))


class NewSolapi(Form):
    family = "admin"
    key = forms.RegexField(r"^\w+$", max_length=100)
    secret = forms.RegexField(r"^\w+$", max_length=100, widget=forms.PasswordInput({"autocomplete": "off"}))
    sender = forms.RegexField(r"^[0-9-]{8,15}$")


@get_or_post
@page(ADMIN)
def ways(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    other, solapi = NewChannel(posted(request, "other")), NewSolapi(posted(request, "solapi"))
    if request.method == "POST":
        with attempt(request, next((it for it in (other, solapi) if it.is_bound), None)):
            if other.is_valid():
                setup.add_channel(viewer, other.cleaned_data["channel"], other.cleaned_data["url"])
            elif solapi.is_valid():
                url = "solapi://{key}:{secret}@{sender}".format(**solapi.cleaned_data)
                setup.add_channel(viewer, f"Solapi {solapi.cleaned_data['sender']}", url)
            elif channel := row_to(request, "remove"):
                setup.remove_channel(viewer, channel)
            elif channel := row_to(request, "enable") or row_to(request, "disable"):
                setup.switch_channel(viewer, channel, "enable" in request.POST)
            elif doing := request.POST.get("test"):
                setup.send_test(viewer, user=viewer.user if doing == "me" else None)
                done(request, "account.test_sent")
        if not (other.errors or solapi.errors):
            return redirect(request.path)
    listed = [(it, channels.needs(it) or "shared") for it in setup.all_channels(viewer)]
    shared = any(reach == "shared" for _, reach in listed)
    return _show(request, "channels", channels=listed, other=other, solapi=solapi, shared=shared, **_deliveries(viewer))


def _deliveries(viewer: Viewer) -> dict[str, object]:
    recent = list(viewer.messages().select_related("channel", "alert__person").order_by("-id")[:20])
    viewer.log("view", (it.alert.person_id for it in recent if it.alert), "messages")
    return {"deliveries": recent, "pending": setup.is_test_pending(recent)}


@get_or_post
@page(ADMIN)
def all_devices(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if device := row_to(request, "revoke"):
        devices.revoke(viewer, device)
        return redirect(request.get_full_path())
    rows = devices.with_since().annotate(silent=devices.is_silent(clock.now()))
    rows = rows.select_related("person").defer("person__answers")
    if wanted := typed(request, "q"):
        rows = rows.filter(Q(person__name__icontains=wanted) | Q(person=wanted))
    shown = Paginator(rows.order_by(F("heard").asc(nulls_first=True), "id"), ROWS).get_page(request.GET.get("page"))
    viewer.log("view", (it.person_id for it in shown), "devices")
    return _show(request, "devices", page=shown, wanted=wanted)


class AuditSearch(Form):
    family = "admin"
    person = forms.CharField(max_length=100, required=False)
    by = forms.CharField(max_length=100, required=False)
    day = Day(required=False)


@require_safe
@page(ADMIN)
def audit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Pages go back by the row's number, since counting two years of rows would take seconds."""
    form = AuditSearch(request.GET)
    given = form.cleaned_data if form.is_valid() else {}
    start = given.get("day") and clock.midnight(given["day"])
    rows = audit_entries(given.get("person") or None, start or None, start and start + timedelta(1))
    if by := given.get("by"):
        rows = rows.filter(who__in=[by, *User.objects.filter(name=by).values_list("username", flat=True)])
    if before := request.GET.get("before"):
        rows = rows.filter(pk__lt=row_number(before))
    entries = audit_log.worded(list(rows.order_by("-id")[:ROWS]))
    viewer.log("view", [given.get("person")], "audit")
    return _show(request, "audit", form=form, entries=entries, older=len(entries) == ROWS and entries[-1].entry.pk)


@get_or_post
@page(ADMIN)
def state(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if posted(request, "confirm_clock"):
        timekeeping.confirm(viewer)
        done(request, "admin.clock_confirmed")
        return redirect(request.path)
    recent = Alert.objects.filter(raised_at__gt=clock.now() - timedelta(VERDICT_DAYS))
    counts = {
        name: Count("id", filter=Q(verdict=name)) for name in (Alert.Verdict.REAL.value, Alert.Verdict.FALSE.value)
    }
    verdicts: Any = recent.exclude(verdict__in=UNASKED).values("kind").annotate(total=Count("id"), **counts)
    rows = [
        {**it, "share": round(100 * it["false"] / judged) if (judged := it["real"] + it["false"]) else None}
        for it in verdicts.order_by("-total")
    ]
    checks = sorted(doctor.examine(viewer), key=lambda it: ("fault", "warning", "ok").index(it.level))
    doubted = Notice.objects.filter(closed=None, kind__in=(Notice.Kind.WRONG_CLOCK, Notice.Kind.LONG_GAP)).exists()
    system_time = f"{timezone.localtime():%Y-%m-%d %H:%M}" if doubted else None
    return _show(request, "health", verdicts=rows, days=VERDICT_DAYS, checks=checks, system_time=system_time)


urlpatterns = [
    path("admin", users),
    path("admin/users/<int:user>", user),
    path("admin/roster", roster),
    path("admin/channels", ways),
    path("admin/devices", all_devices),
    path("admin/audit", audit),
    path("admin/health", state),
]
