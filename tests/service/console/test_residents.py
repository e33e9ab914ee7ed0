import base64
import json
import zipfile
from datetime import timedelta
from urllib.parse import parse_qs, quote, urlsplit

import polars as pl
import pytest
from centre import ADMIN, later, load, send, staff, stored
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from dolbom.service import pictures
from dolbom.service.alerts import setup
from dolbom.service.console.signing_in import BACKEND
from dolbom.service.models import Alert, Contact, Resident
from dolbom.service.registry import consent, pairing
from dolbom.tables import encoded
from dolbom.words import phrase

PERSON, MARKUP = "가/1", "<b data-markup>"
ID = quote(PERSON, safe="")


@pytest.fixture
def nurse():
    viewer = staff("nurse")
    load("people", pl.DataFrame({"person": [PERSON], "name": [MARKUP], "lat": [37.5], "lon": [127.0]}), viewer)
    return viewer


def signed_in(viewer):
    (client := Client(HTTP_HOST="localhost")).force_login(viewer.user, BACKEND)
    return client


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def saved(page, name, notice="Saved"):
    with page.expect_navigation():
        press(page, name)
    expect(page.locator("#notices")).to_contain_text(notice)


def sos(at):
    reason = encoded(phrase("reason.sos", time="09:00"))
    return Alert(person_id=PERSON, kind="sos", start=at, end=at, raised_at=at, score=1, reason=reason)


@pytest.mark.browser
def test_a_nurse_adds_finds_and_changes_a_resident(console, sound, nurse):
    load("people", pl.DataFrame({"person": [f"p{n}" for n in range(40)], "nurse": "nurse", "region": "중구"}))
    page = console(nurse, "/residents/new", width=360)
    page.get_by_label("Id", exact=True).fill(PERSON)
    page.get_by_label("Name").fill("김순자")
    press(page, "Save")
    expect(page.locator(".errorlist")).to_contain_text("already in use")
    sound(page)
    page.get_by_label("Id", exact=True).fill("007")
    saved(page, "Save", "Added")
    page.goto("/residents")
    sound(page)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody tr")).to_have_count(12)
    page.get_by_label("District").select_option("중구")
    expect(page.locator("#count")).to_have_text("40 residents")
    page.get_by_label("District").select_option("")
    page.get_by_role("searchbox").fill("ㄱ순ㅈ")
    expect(page.locator("tbody th")).to_have_text(["김순자"])
    page.get_by_role("link", name="김순자").click()
    page.get_by_role("link", name="Details").click()
    page.get_by_label("Phone").fill("01012345678")
    page.get_by_label("Days between visits").fill("30")
    saved(page, "Save")
    page.get_by_label("Away until").fill(day := str(timezone.localdate() + timedelta(3)))
    saved(page, "Mark as away")
    expect(page.locator(".heading")).to_contain_text(f"away until {day}")
    sound(page)
    saved(page, "Back home")
    expect(page.locator(".heading")).not_to_contain_text("Away")
    page.on("dialog", lambda it: it.accept())
    page.get_by_label("Status").select_option("moved")
    saved(page, "Change status")
    kept = Resident.objects.values_list("name", "phone", "visit_days", "standing", "carer").get(pk="007")
    assert kept == ("김순자", "01012345678", 30, "moved", nurse.user.pk)


@pytest.mark.browser
def test_consent_guardians_and_zones(console, sound, nurse, receiver):
    setup.add_channel(ADMIN, "text", receiver.channel)
    page = console(nurse, f"/residents/guardians/{ID}", width=360)
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Phone").fill("010-1111-2222")
    saved(page, "Add a guardian")
    saved(page, "Send a test message", "queued")
    send()
    expect(page.locator("#tests")).to_contain_text("Sent")
    assert len(receiver.got) == 1
    sound(page)

    page.get_by_role("link", name="Safe zones").click()
    page.locator("#circle").get_by_label("name").fill(MARKUP)
    saved(page, "Add a zone")
    page.locator("#map").click(position={"x": 250, "y": 100})
    saved(page, "Add a zone")
    page.get_by_label("Drawn shape").check()
    for x, y in ((100, 100), (200, 100), (200, 200)):
        page.locator("#map").click(position={"x": x, "y": y})
    saved(page, "Add a zone")
    sound(page)
    typed, clicked, drawn = stored("zones").to_dicts()
    assert (typed["lat"], typed["radius_m"]) == (37.5, 300)
    assert 37.5 < clicked["lat"] < 37.51
    assert drawn["polygon"].startswith("POLYGON")

    page.get_by_role("link", name="Consent").click()
    page.get_by_label("Data", exact=True).select_option("both")
    page.get_by_label("Basis").fill(MARKUP)
    saved(page, "Record consent")
    saved(page, "Pause")
    sound(page)
    withdraw, asked = page.locator("#location").get_by_role("button", name="Withdraw"), []
    page.once("dialog", lambda it: (asked.append(it.message), it.dismiss()))
    withdraw.click()
    assert ("safe zones" in asked[0], len(stored("zones"))) == (True, 3)
    page.once("dialog", lambda it: it.accept())
    withdraw.click()
    expect(page.locator("#location h2")).to_contain_text("Withdrawn")
    assert (Resident.objects.get().health, len(stored("zones"))) == ("given", 0)


@pytest.mark.browser
def test_a_phone_is_paired_heard_and_disconnected(console, sound, nurse):
    page = console(nurse, f"/residents/devices/{ID}", width=360)
    expect(page.locator("#devices")).to_contain_text("A phone cannot reach this server")
    page.get_by_label("Who agreed").first.fill("the resident, in writing")
    press(page, "Show the QR code")
    link = page.locator("#owntracks").get_attribute("href")
    told = json.loads(base64.b64decode(parse_qs(urlsplit(link).query)["inline"][0]))
    assert (told["_type"], told["mode"], told["url"]) == ("configuration", 3, page.inner_text("#url"))
    sound(page)
    fix = {"_type": "location", "lat": 37.5, "lon": 127, "tst": int(later().timestamp()), "batt": 61}
    page.request.post(told["url"], data=fix | {"lat": 999})
    expect(page.locator("#arrival")).to_contain_text("could not be used")
    page.request.post(told["url"], data=fix)
    expect(page.locator("#arrival")).to_contain_text("first location has arrived")
    page.reload()
    expect(page.locator(".entries li")).to_contain_text(["Battery 61%"])
    expect(page.locator(".entries li")).to_contain_text(["1 unusable message"])
    page.on("dialog", lambda it: it.accept())
    saved(page, "Disconnect", "disconnected")
    assert page.request.post(told["url"], data=fix).status == 404


def test_an_address_says_from_where_a_phone_reaches_it():
    urls = ("http://[::1]:8000", "http://192.168.0.5", "https://10.0.0.5", "https://pc", "https://care.example.org")
    assert list(map(pairing.reach, urls)) == ["nowhere", "nearby", "nearby", "nearby", "anywhere"]


@pytest.mark.browser
def test_an_admin_hands_over_exports_and_erases(console, sound, nurse):
    other = staff("other")
    page = console(staff("head", "admin"), f"/residents/details/{ID}")
    page.get_by_label("Nurse").select_option("other")
    saved(page, "Save")
    assert Resident.objects.get().carer == other.user
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    assert "people.csv" in zipfile.ZipFile(download.value.path()).namelist()
    page.get_by_role("link", name="Erase everything").click()
    page.get_by_label("Type their id").fill("another")
    press(page, "Erase for good")
    expect(page.locator(".errorlist")).to_contain_text("Nothing was erased")
    sound(page)
    page.get_by_label("Type their id").fill(PERSON)
    saved(page, "Erase for good", "erased")
    assert not Resident.objects.exists()
    sound(page)


@pytest.mark.browser
def test_one_page_has_the_timeline_the_track_the_actogram_and_the_risk(console, sound, nurse):
    consent.record(nurse, PERSON, "both", "given", basis="a form")
    noon = timezone.localtime().replace(hour=12, minute=0) - timedelta(1)
    walk = [(PERSON, noon + timedelta(minutes=n), 37.5 + n / 2000, 127.0) for n in range(30)]
    load("fixes", pl.DataFrame(walk, ["person", "time", "lat", "lon"], orient="row"))
    load(
        "events",
        pl.DataFrame(
            {
                "person": PERSON,
                "time": [noon - timedelta(hours=n, minutes=n * n % 47) for n in range(480)],
                "sensor": MARKUP,
            }
        ),
    )
    load("infections", f"person status status_date\n{PERSON} infected {noon.date()}")
    load("programmes", pl.DataFrame({"programme": ["meals"], "name": [f"Meals {MARKUP}"]}))
    (called := sos(noon)).save()
    called.changes.create(what="escalated", note="a daughter")
    called.changes.create(what="acknowledged", note="on my way")
    page = console(nurse, f"/resident/{ID}", width=360)
    page.get_by_label("Note").fill(MARKUP)
    saved(page, "Add to the record")
    expect(page.locator("#timeline li b")).to_have_text(["Call", "SOS"])
    expect(page.locator("#timeline .typed")).to_have_text([MARKUP, "on my way"])
    page.get_by_role("button", name="Show the latest day").click(timeout=120_000)
    expect(page.locator("#track")).to_contain_text("30 locations from 12:00 to 12:29", timeout=120_000)
    expect(page.locator("#track .leaflet-tooltip")).to_have_text("Last seen 12:29")
    expect(page.locator("#actogram > .row")).to_have_count(14)
    expect(page.locator("#programmes h3")).to_have_text(f"Meals {MARKUP}", timeout=120_000)
    expect(page.locator("#risk .tag.now")).to_be_visible()
    sound(page)
    page.get_by_label("Period").select_option("28")
    expect(page.locator("#actogram > .row")).to_have_count(21)


def test_queries_do_not_grow_with_rows(nurse):
    client = signed_in(nurse)

    def queries(rows):
        load("people", pl.DataFrame({"person": [f"p{n}" for n in range(rows)], "nurse": "nurse"}))
        Alert.objects.bulk_create(sos(later(hours=-n)) for n in range(rows))
        Contact.objects.bulk_create(Contact(person_id=PERSON, kind="call", at=later(hours=-n)) for n in range(rows))
        with CaptureQueriesContext(connection) as made:
            assert [client.get(it).status_code for it in ("/residents", f"/resident/{ID}")] == [200, 200]
        return sum(it["sql"].startswith("SELECT") for it in made)

    assert queries(2) == queries(40)


def test_a_first_fix_and_a_first_event_can_be_drawn(nurse):
    consent.record(nurse, PERSON, "both", "given", basis="a form")
    now = timezone.localtime()
    load("fixes", pl.DataFrame({"person": [PERSON], "time": [now], "lat": [37.5], "lon": [127.0]}))
    load("events", pl.DataFrame({"person": [PERSON], "time": [now], "sensor": ["door"]}))
    assert len(pictures.track(PERSON, now.date())["drawn"]["raw"]) == 1
    assert len(pictures.actogram(PERSON, 14)["drawn"]["slots"]) == 1
