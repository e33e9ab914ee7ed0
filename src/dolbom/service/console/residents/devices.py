"""A resident's devices, and pairing one."""

from typing import Any

from django import forms
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from dolbom.service.access import CARERS, Viewer, one
from dolbom.service.config import config
from dolbom.service.console.forms import Form, attempt, choices, form_for, get_or_post, row_number, row_to
from dolbom.service.console.residents import tabs
from dolbom.service.models import Device, Parcel, Watch
from dolbom.service.registry import consent, pairing
from dolbom.service.registry import devices as registry
from dolbom.service.web import page


class Phone(Form):
    family = "pairing"
    name = forms.CharField(max_length=100, required=False)
    agreed = forms.CharField(max_length=300)

    def __init__(self, *arguments: Any, consent_state: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if consent_state in consent.IN_FORCE:
            del self.fields["agreed"]


class Sensor(Phone):
    field_order = ("kind",)
    kind = forms.ChoiceField(choices=choices("gadget", ("home", "band")))
    topic = forms.CharField(max_length=200, required=False, empty_value=None)


@get_or_post
@page(*CARERS)
def devices(request: HttpRequest, viewer: Viewer, person: str) -> HttpResponse:
    resident = viewer.resident(person)
    phone = form_for(request, "phone", Phone, consent_state=resident.location)
    sensor = form_for(request, "sensor", Sensor, consent_state=resident.health)
    server = (config().url or request.build_absolute_uri("/")).rstrip("/")
    facts: dict[str, Any] = {"server": server, "reach": pairing.reach(server)}
    for form in (phone, sensor):
        if form.is_valid():
            with attempt(request, form):
                paired = registry.add(viewer, person, **{"kind": "phone", **form.cleaned_data})
                url = server + paired.path
                facts |= {"device": paired.device, "url": url, "link": pairing.owntracks_link(url)}
                facts["traccar_link"] = pairing.traccar_link(url)
                facts["hub_settings"] = paired.device.topic and pairing.hub_settings(paired.device.topic)
    if row := row_to(request, "revoke"):
        registry.revoke(viewer, one(resident.devices.all(), row).pk)
        return tabs.saved(request, resident, "devices", "pairing.revoked_now")
    if row := row_to(request, "mark") or row_to(request, "unmark"):
        registry.mark_sos(viewer, row, "mark" in request.POST)
        return tabs.saved(request, resident, "devices")
    theirs = resident.devices.order_by(F("revoked").desc(nulls_first=True), "-id")
    facts["devices"] = [
        (it, it.sensors.order_by("name"), registry.test_press(it), it.topic and pairing.hub_settings(it.topic))
        for it in theirs
    ]
    return tabs.show(request, viewer, resident, "devices", phone=phone, sensor=sensor, **facts)


@get_or_post
@page(*CARERS, polled=True)
def test_press(request: HttpRequest, viewer: Viewer, device: int) -> HttpResponse:
    if request.method == "POST":
        if sensor := request.GET.get("mark"):
            registry.mark_sos(viewer, row_number(sensor), True)
        registry.expect_test_press(viewer, device)
    found = one(viewer.theirs(Device.objects.all()), device)
    return render(request, "console/residents/test_press.html", {"device": found, "test": registry.test_press(found)})


@require_safe
@page(*CARERS, polled=True)
def arrival(request: HttpRequest, viewer: Viewer, device: int) -> HttpResponse:
    found = one(viewer.theirs(Device.objects.all()), device)
    sent = {"person": found.person_id, "device": found, "table__in": registry.LOGS[found.kind]}
    arrived = Parcel.objects.filter(**sent).exists() or Watch.objects.filter(**sent).exists()
    arrived = arrived or found.sensors.filter(heard__isnull=False, understood=True).exists()
    return render(request, "console/residents/arrival.html", {"device": found, "arrived": arrived})
