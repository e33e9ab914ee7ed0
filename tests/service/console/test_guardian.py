from datetime import timedelta

import pytest
from centre import ADMIN, detect, load, resident, send, staff
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from dolbom.service.alerts import links, setup, states
from dolbom.service.models import Alert, Audit, Message, Resident
from dolbom.service.registry import consent

pytestmark = pytest.mark.browser


@pytest.fixture
def outing(receiver):
    """A resident 1.1 km north of home, whose daughter has been told. It gives their phone's `post`."""
    staff("kim", phone="010-0000-0003")
    load("people", "person phone nurse lat lon\np1 010-0000-0001 kim 37.5 127")
    Resident.objects.update(name="<b data-markup>x</b>")
    post = resident()
    load("zones", "person lat lon radius_m\np1 37.5 127 300")
    load("guardians", "person name phone\np1 daughter 010-0000-0002")
    setup.add_channel(ADMIN, "texts", receiver.channel)
    for minutes in range(20, -1, -1):
        moment = timezone.now().timestamp() - 60 * minutes
        post(query=f"lat={37.51 - minutes / 4000}&lon=127&accuracy=10&timestamp={moment:.0f}")
    detect()
    send()
    return post


def link(kind="left_zone"):
    return links.path(Message.objects.get(alert__kind=kind))


def test_a_guardian_sees_where_and_answers_with_one_button(console, sound, outing):
    page, referers = console(None, link(), width=360), []
    page.on("request", lambda it: referers.append(it.headers.get("referer")))
    page.reload()
    expect(page.get_by_text("They have left their safe zone.")).to_be_visible()
    expect(page.get_by_text("About 1,110 m north of home")).to_be_visible()
    expect(page.locator(".leaflet-control-scale")).to_be_visible()
    calls = [it.get_attribute("href") for it in page.locator(".calls a").all()]
    assert calls == ["tel:01000000001", "tel:01000000003", "tel:119"]
    sound(page)
    assert Alert.objects.get().state == "open"
    assert Audit.objects.filter(action="view_link_location", people="\np1\n").count() == 2

    page.get_by_role("button", name="I will check on them").click()
    expect(page.get_by_text("daughter is checking on them")).to_be_visible()
    expect(page.get_by_role("status").locator(".whole").first).to_contain_text("-")  # the date stays on one line
    assert referers and not any(referers)


def test_the_link_needs_no_cookie_and_shows_a_place_only_while_it_may(outing):
    def request(method, path):
        response = getattr(Client(HTTP_HOST="localhost", enforce_csrf_checks=True), method)(path)
        assert not response.cookies
        return response

    def placed(kind="left_zone"):
        return b"37.51" in request("get", link(kind)).content

    outing(query="alarm=sos&lat=37.51&lon=127")
    outing(query="alarm=fall")
    send()
    assert (placed(), placed("sos"), placed("fall")) == (True, True, False)
    assert request("post", link()).status_code == 302
    assert Alert.objects.get(kind="left_zone").state == "acknowledged"
    consent.record(ADMIN, "p1", "location", "paused")
    assert not placed()
    consent.record(ADMIN, "p1", "location", "given", basis="again")
    assert placed()
    states.resolve(ADMIN, Alert.objects.get(kind="left_zone").pk, "real")
    assert not placed()

    Message.objects.update(created=timezone.now() - timedelta(hours=25))
    for refused in (request("post", link("sos")), request("get", link("sos")), request("get", "/a/1.cut")):
        assert (refused.status_code, b"tel:119" in refused.content, b"markup" in refused.content) == (404, True, False)
    assert Alert.objects.get(kind="sos").state == "open"
