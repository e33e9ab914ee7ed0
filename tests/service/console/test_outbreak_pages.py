import io
import json
from datetime import timedelta

import openpyxl
import polars as pl
import pytest
from centre import ADMIN, load, staff, stored
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from dolbom.risk.rooms import TYPES, type_of
from dolbom.service.access import NotFound
from dolbom.service.console.signing_in import BACKEND
from dolbom.service.infection import cases, forecasts, looking
from dolbom.service.models import Audit, Job, Resident
from dolbom.service.night import jobs
from dolbom.service.registry import residents
from dolbom.tables import InputError
from dolbom.words import catalogue

pytestmark = pytest.mark.browser
MARKUP = "<b data-markup>"
TABS = ("", "/cases", "/contacts", "/measures", "/facilities", "/districts", "/types", "/weights", "/visit")
expect.set_options(timeout=30_000)


def ago(days):
    return timezone.localdate() - timedelta(days)


def boundaries(*names):
    squares = [[(x, 37), (x + 0.01, 37), (x + 0.01, 37.01), (x, 37.01), (x, 37)] for x in (127, 127.01)]
    polygons = [f"POLYGON (({', '.join(f'{x} {y}' for x, y in it)}))" for it in squares]
    load("regions", pl.DataFrame({"region": names, "lat": 37.005, "lon": [127.005, 127.015], "polygon": polygons}))


def village(size=12):
    """The even go to the hall, where p0 fell ill, and the odd to the club. One neighbour goes nowhere."""
    ids = [f"p{n}" for n in range(size)]
    people = {
        "person": [*ids, "apart"],
        "name": [*(f"Name{n}{MARKUP}" for n in range(size)), "Hidden"],
        "phone": [f"010-0000-{n:04}" for n in range(size + 1)],
        "age": [60 + n % 30 for n in range(size + 1)],
        "lat": 37.005,
        "lon": [127.005 + 0.01 * (n % 2) for n in range(size + 1)],
        "related_types": "경로당",
        "income": "secret answer",
    }
    places = {"place": ["h", "c"], "name": [f"Hall{MARKUP}", "Club"], "type": "경로당", "lat": 37.005}
    load("people", pl.DataFrame(people))
    load("places", pl.DataFrame(places | {"lon": [127.006, 127.014]}))
    load("visits", pl.DataFrame({"person": ids, "place": ["h", "c"] * (size // 2)}))
    load("infections", f"person status status_date disease\np0 infected {ago(1)} covid-19")
    boundaries(f"West{MARKUP}", "East")


def sheet_behind(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return list(openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active.values)


def client_of(viewer):
    (client := Client(HTTP_HOST="localhost")).force_login(viewer.user, BACKEND)
    return client


def test_an_officer_enters_a_first_case_and_corrects_it(console, sound):
    page = console(staff("kim", "officer"), "/risk")
    expect(page.locator(".empty")).to_contain_text("Enter a case")
    page.get_by_role("link", name="Enter a case").click()
    page.get_by_label("Name", exact=True).fill(f"First{MARKUP}")
    page.get_by_label("Disease").select_option("measles")
    page.get_by_label("Date", exact=True).fill(str(ago(2)))
    page.fill("[name=form-0-place]", "Bath house")
    page.fill("[name=form-0-day]", str(ago(1)))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("choose its type")
    assert not Resident.objects.exists()
    sound(page)
    page.select_option("[name=form-0-type]", "Gym")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("tbody")).to_contain_text("Bath house")
    sound(page)

    page.locator("form.status").get_by_label("Date", exact=True).fill(str(ago(3)))
    page.get_by_role("button", name="Save the correction").click()
    assert stored("infections")["status_date", "disease"].rows() == [(ago(3), "measles")]
    page.on("dialog", lambda it: it.accept())
    page.locator("tbody").get_by_role("button", name="Remove").click()
    expect(page.locator("tbody")).to_have_count(0)
    page.locator("#new-visit").get_by_label("Place").press_sequentially("bath")
    page.locator("#new-visit").get_by_label("Place").fill(page.locator("#places option").get_attribute("value"))
    page.locator("#new-visit").get_by_role("button").click()
    expect(page.locator("tbody")).to_contain_text("Every day")
    page.get_by_role("link", name="To the overview").click()
    expect(page.locator(".totals dd").first).to_have_text("1")
    assert Job.objects.filter(kind="brief").count() == 1

    page.get_by_role("link", name="Cases", exact=True).click()
    page.get_by_role("link", name="First").click()
    page.locator("form.status").get_by_role("button", name="Remove").click()
    expect(page.locator("form.status")).to_have_count(0)
    assert stored("infections").is_empty()


def test_the_daily_view_the_call_list_and_closing_a_place(console, sound):
    village()
    page = console(staff("kim", "officer"), "/risk")
    expect(page.locator(".totals a")).to_have_text(["1", "5"])
    page.locator(".chart .bars .point").last.hover(force=True)
    expect(page.locator(".hovertext").first).to_be_visible()
    assert page.eval_on_selector(".chart .main-svg", "it => getComputedStyle(it).position") == "absolute"
    sound(page)
    page.get_by_role("link", name="Hall").click()
    averted = page.locator(".outcome b")
    closed, aired = map(float, averted.all_inner_texts())
    assert closed > aired > 0
    page.get_by_label("Place").select_option("c")
    expect(averted.first).not_to_have_text(str(closed))
    sound(page)

    page.get_by_role("link", name="Contacts").click()
    expect(page.locator("a[href='tel:01000000002']")).to_be_visible()
    header, *rows = sheet_behind(page, "Excel")
    assert header[2] == "Phone" and {row[2] for row in rows} == {f"010-0000-{n:04}" for n in (2, 4, 6, 8, 10)}
    assert "\np2\n" in Audit.objects.get(action="export").people
    page.get_by_label("As of").fill(str(ago(5)))
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".empty")).to_contain_text("no contact")


def test_the_five_scenarios(console, sound):
    village()
    page = console(staff("kim", "officer"), "/risk/facilities", width=360)
    expect(page.locator("tbody tr").first).to_contain_text("Hall")
    expect(page.locator(".map canvas").last).to_be_visible()
    sound(page)
    page.get_by_role("link", name="By district").click()
    expect(page.locator(".pie")).to_have_count(2)
    sound(page)
    page.get_by_role("link", name="By type").click()
    expect(page.locator("tbody th")).to_have_text([f"West{MARKUP} Avoid", "East Safest"])

    page.get_by_role("link", name="Weights").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    page.get_by_label("Number of clusters").press("Home")
    expect(page.locator("#clusters tbody tr")).to_have_count(2)
    page.get_by_label("Weight of risk").press("ArrowLeft")
    expect(page.locator("figcaption").first).to_have_text("ISR 0.65, age 0.35")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    sound(page)

    page.get_by_role("link", name="What if").click()
    page.get_by_label("Person").fill("Hidden")
    page.get_by_label("Place").fill("Club")
    page.get_by_label("Place").press("Enter")
    expect(page.locator(".errorlist")).to_contain_text("not found")
    page.get_by_label("Person").fill("p0")
    page.get_by_label("Person").press("Enter")
    expect(page.locator("#result h3").first).to_have_text("Club")
    expect(page.locator("#result")).to_contain_text("▲")
    sound(page)


def test_an_officer_sees_only_those_who_are_traced_and_no_answers(site):
    village()
    load("places", "place type lat lon\nnew 경로당 37.005 127.005")
    officer, asked = staff("kim", "officer"), {"person": "p0", "place": "new"}
    assert "apart" in [it["person"] for it in looking.figures(ADMIN, "visit", ago(0), **asked)["people"]]
    client = client_of(officer)
    for path in (*TABS, "/case/p0", "/suggest/people"):
        text = client.get(f"/risk{path}", asked | {"q": "d"}).text
        assert "Hidden" not in text and "secret answer" not in text
    assert client.get("/risk/case/apart").status_code == 404
    assert client_of(staff("lee", "analyst")).get("/risk").status_code == 403
    with pytest.raises(NotFound):
        cases.remove_visit(officer, "p0", cases.history(officer, "p1").visits[0]["record"])
    residents.erase(ADMIN, "p2")
    assert looking.figures(officer, "overview", ago(0))["contacts"] == 4


def test_queries_do_not_grow_with_people_and_bad_addresses_get_a_message(site):
    client, counts = client_of(staff("kim", "officer")), []
    for size in (4, 60):
        village(size)
        client.get("/risk")
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(f"/risk{tab}").status_code for tab in TABS} == {200}
        counts.append(sum("django_session" not in it["sql"] and "SELECT" in it["sql"] for it in queries))
    assert counts[0] == counts[1]
    for query in ("?on=soon", "?on=0001-01-01", "?disease=x", "/weights?k=99", "/contacts?page=x"):
        assert "error" in client.get(f"/risk{query}").text


def test_a_case_goes_to_the_resident_with_that_name_and_phone():
    village()
    officer, ill = staff("kim", "officer"), {"status": "infected", "status_date": ago(1), "disease": "covid-19"}
    noon = timezone.localtime().replace(hour=12, minute=0, second=0, microsecond=0).time()
    stays = [cases.Stay("Club", ago(1), noon), cases.Stay("h", ago(2)), cases.Stay("Home", type="가정")]
    assert cases.enter(officer, {"name": "Hidden", "phone": "01000000012"}, ill, stays) == "apart"
    assert {it["start"] and it["start"].hour for it in cases.history(officer, "apart").visits} == {12, 0, None}
    assert cases.enter(officer, {"name": "Hidden", "phone": "010-9"}, ill, []) != "apart"
    for who, status in (({"name": "Other", "person": "p1"}, ill), ({"name": "New"}, ill | {"status_date": ago(-1)})):
        with pytest.raises(InputError):
            cases.enter(officer, who, status, [])
    assert len(stored("infections")) == 3


def test_a_status_in_the_list_of_people_is_corrected_where_it_is():
    load("people", f"person name status status_date\np1 Kim infected {ago(2)}")
    officer = staff("kim", "officer")
    cases.set_status(officer, "p1", cases.OWN, {"status": "contact", "status_date": ago(3)})
    assert stored("people")["name", "status", "status_date"].rows() == [("Kim", "contact", ago(3))]
    cases.set_status(officer, "p1", cases.OWN, None)
    assert stored("people")["status", "status_date"].rows() == [(None, None)]


def test_the_engine_knows_every_type_that_a_new_place_is_offered():
    for words in map(catalogue, ("ko", "en")):
        assert all(type_of(words[f"place_type.{it}"]) == it for it in TYPES if it)


def weekly(region, counts):
    days = [ago(7 * n) for n in range(len(counts), 0, -1)]
    load("cases", pl.DataFrame({"region": region, "date": days, "cases": counts}))


def test_a_forecast_is_worked_out_by_a_job_and_says_when_it_is_out_of_date(console, sound):
    page = console(analyst := staff("lee", "analyst"), "/forecast")
    expect(page.locator(".empty")).to_contain_text("three weeks")
    weekly(f"West{MARKUP}", [round(20 * 1.4**n) for n in range(9)])
    weekly("East", [9, 8, 7, 6, 5, 4, 3, 3, 2])
    boundaries(f"West{MARKUP}", "East")
    page.reload()
    page.get_by_role("button", name="Work it out now").click()
    expect(page.locator("progress")).to_be_visible()
    jobs.run(Job.objects.get().pk)
    expect(page.locator("#rises tbody tr").first).to_contain_text(f"West{MARKUP}")
    expect(page.locator("#rises tbody tr").first).to_contain_text("Likely")
    expect(page.locator("#record")).to_contain_text("range held")
    expect(page.locator("p.legend")).to_contain_text("80–100%")
    sound(page)
    page.get_by_role("link", name="East").click()
    expect(page.locator("#fans figcaption").first).to_contain_text("East")
    expect(page.locator("#fans .js-plotly-plot")).to_have_count(2)
    assert json.loads(page.locator("#fans .chart").first.get_attribute("data-figure"))["data"][-1]["y"][-1] == 2

    _, *rows = sheet_behind(page, "Excel")
    assert {row[2] for row in rows} == {"<5", "295"}
    assert all(cell == "<5" or int(cell) >= 5 for row in rows for cell in row[2:-1])
    assert not forecasts.latest(analyst).changed
    weekly("East", [30])
    page.reload()
    expect(page.locator(".notice.warning")).to_contain_text("have changed")


def test_too_few_counts_are_explained_and_do_not_fail_the_night():
    weekly("East", [3, 4])
    jobs.run(jobs.ask("forecast").pk)
    kept = forecasts.latest(ADMIN)
    assert kept.job.state == "done" and kept.problems and kept.page is None
    assert set(jobs.STEPS["forecast"]) < set(jobs.STEPS["night"])
