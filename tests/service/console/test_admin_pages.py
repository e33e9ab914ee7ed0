import re

import pytest
from centre import ADMIN, load, resident, send, staff, stored
from playwright.sync_api import expect

from dolbom.service import accounts
from dolbom.service.alerts import states
from dolbom.service.models import Alert, Cover, Duty, User

pytestmark = pytest.mark.browser
MARKUP = "<b data-markup>"


@pytest.fixture
def head():
    return staff("head", "admin", phone="010-0000-0009")


def test_a_user_is_added_with_a_link_given_a_token_and_turned_off(console, sound, head):
    page = console(head, "/admin", width=360)
    page.get_by_label("User name").fill("Kim")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_role("button", name="Add a user").click()
    assert accounts.valid(page.inner_text("#secret").rpartition("/")[2], "link").user.username == "kim"
    page.get_by_role("link", name="Back to the staff").click()
    sound(page)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("button", name="Make a token").click()
    token = page.inner_text("#secret")
    assert accounts.valid(token, "api")
    page.goto(f"/admin/users/{User.objects.get(username='kim').pk}")
    sound(page)
    page.get_by_label("May sign in").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name=MARKUP)).to_contain_text("Off")
    assert not accounts.valid(token, "api")


def test_the_last_admin_stays(console, head):
    page = console(head, f"/admin/users/{head.user.pk}")
    page.get_by_label("Role").select_option("nurse")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("main")).to_contain_text("only admin")


def test_duty_and_cover_are_added_and_removed(console, sound, head):
    staff("nurse", name=MARKUP)
    page = console(head, "/admin/roster", width=360)
    expect(page.get_by_text("Nobody is on duty")).to_be_visible()
    page.get_by_role("button", name="Add duty").click()
    expect(page.get_by_text("Nobody is on duty")).to_have_count(0)
    page.get_by_label("Colleague").select_option("nurse")
    page.get_by_role("button", name="Add cover").click()
    expect(page.get_by_text(f"{MARKUP} for head")).to_be_visible()
    sound(page)
    page.get_by_role("button", name="Remove").last.click()
    expect(page.get_by_role("button", name="Remove")).to_have_count(1)
    assert (Duty.objects.count(), Cover.objects.count()) == (1, 0)


def test_a_channel_is_added_and_tested_and_its_url_never_shown(console, sound, head, receiver):
    page = console(head, "/admin/channels")
    page.get_by_label("Channel", exact=True).fill(MARKUP)
    page.get_by_label("Apprise URL").fill(receiver.channel)
    page.get_by_role("button", name="Add the channel").click()
    page.get_by_role("button", name="Send me a test message").click()
    expect(page.get_by_role("row", name="A test")).to_contain_text("Waiting")
    send()
    expect(page.get_by_role("row", name="A test")).to_contain_text("Sent")
    assert receiver.phones == ["01000000009"]
    assert "json://" not in page.content()
    sound(page)


def test_devices_the_audit_log_and_the_share_of_false_alerts(console, sound, head):
    post = resident(name=MARKUP)
    load("people", "person name\np1 가나다")
    for body in ("{", *(f"alarm=sos&timestamp={1_700_000_000 + n}" for n in range(4))):
        post(body)
    for alert, verdict in zip(Alert.objects.all(), ("false", "real", "real", "real"), strict=True):
        states.resolve(ADMIN, alert.pk, verdict)
    page = console(head, "/admin/devices")
    expect(page.get_by_role("row", name="가나다")).to_contain_text("1 Not in a known form")
    sound(page)
    page.once("dialog", lambda it: it.accept())
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("No device here")).to_be_visible()
    assert stored("devices")["revoked"].item()
    page.get_by_role("link", name="Audit log").click()
    page.get_by_label("Resident's id").fill("p1")
    page.get_by_label("user name").fill("head")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text(["Disconnected a device", "Viewed Devices"])
    expect(page.locator("tbody tr")).to_have_count(2)
    sound(page)
    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("row", name="SOS")).to_contain_text("25%")
    sound(page)


def test_the_audit_log_is_in_the_readers_words_and_names_people(console, head):
    resident()("alarm=sos")
    load("people", "person name\np1 가나다")
    alert = Alert.objects.get().pk
    page = console(head, "/today", lang="ko")
    tabs = (f"/residents/{it}/p1" for it in ("details", "consent", "erase", "track"))
    for path in ("/today/print", f"/today/alerts/{alert}", "/resident/p1", *tabs, "/today/put-off", "/residents"):
        assert page.request.get(path).ok
    states.resolve(head, alert, "false")
    page.goto("/admin/audit?person=p1")
    done = page.locator("td:nth-child(3)").all_inner_texts()
    assert len(done) > 10 and [it for it in done if re.search("[a-z]", it)] == []
    assert {f"알림 종결 {alert}: 오경보", "조회 파기 전 확인 화면"} <= set(done)
    assert set(page.locator("td:nth-child(4)").all_inner_texts()) == {"가나다 (p1)"}
    assert "@" not in page.inner_text("table")


def test_a_year_of_two_digits_is_refused(console, head):
    page = console(head, "/admin/audit?day=0001-01-01")
    expect(page.locator(".errorlist")).to_contain_text("four digits")
    page.goto("/admin/roster")
    page.fill("#duty_start", "0026-03-02T09:00")
    page.fill("#duty_end", "0026-03-03T09:00")
    page.get_by_role("button", name="Add duty").click()
    expect(page.locator(".errorlist")).to_have_count(2)
    assert not Duty.objects.exists()
