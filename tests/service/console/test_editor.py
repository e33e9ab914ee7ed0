from datetime import timedelta

import polars as pl
import pytest
from centre import ADMIN, load, staff, stored
from django.utils import timezone
from playwright.sync_api import expect

import dolbom
from dolbom.service import analysis, editing
from dolbom.tables import InputError
from dolbom.tracks import Settings

NOON = timezone.localtime().replace(hour=12, minute=0, second=0, microsecond=123_456) - timedelta(1)
DAYS = editing.Days("p1", NOON.date(), NOON.date())


def walk(minutes):
    rows = [("p1", NOON + timedelta(minutes=n), 37.5 + n / 2000, 127.0) for n in minutes]
    load("fixes", pl.DataFrame(rows, ["person", "time", "lat", "lon"], orient="row"), basis="a law")


@pytest.fixture(autouse=True)
def two_walks():
    load("people", pl.DataFrame({"person": ["p1", "p2"], "name": ["<b data-markup>", "still"]}))
    walk([*range(20), *range(40, 60)])
    yield
    analysis.stop()


@pytest.mark.browser
def test_settings_the_five_actions_undo_and_gpx(console, sound, tmp_path):
    page = console(staff("head", "admin"), "/tracks", width=360)
    expect(page.locator("tbody tr")).to_have_count(1)
    sound(page)
    page.locator("tbody a").click()

    def left(points, tracks):
        expect(page.locator("#kept")).to_contain_text(f"{points} of 40 points are left, in {tracks} ", timeout=120_000)

    page.get_by_label("Cleaning method").select_option("paper")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Least step").fill("100")
    left(20, 2)
    page.get_by_label("Step 5").select_option("")
    left(40, 2)
    page.get_by_label("Gap (min)").fill("0")
    expect(page.locator("#result")).to_contain_text("Gap (min): ")
    page.get_by_label("Gap (min)").fill("10")
    left(40, 2)

    page.locator("#point").focus()
    steps = (("ArrowRight 1", 39, 2), ("ArrowRight 2", 36, 2), ("ArrowRight 5", 36, 3), ("End ArrowLeft 3", 34, 3))
    for keys, *expected in (*steps, ("4", 16, 2), ("Control+z", 34, 3)):
        for key in keys.split():
            page.keyboard.press(key)
        left(*expected)
    expect(page.locator(".log li")).to_have_count(4)
    sound(page)

    page.get_by_role("button", name="Next track").press("Enter")
    expect(page.locator("#chosen")).to_contain_text("12:40:00 · track 3")
    box = page.locator("#map").bounding_box()
    page.locator("#map").click(position={"x": box["width"] / 2, "y": box["height"] * 0.8})
    expect(page.locator("#chosen")).to_contain_text("track 2")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download GPX").click()
    download.value.save_as(saved := tmp_path / "tracks.gpx")
    replayed = dolbom.tracks.edit(stored("fixes"), stored("edits"))
    assert dolbom.tables.read(saved, "fixes")["lat"].to_list() == replayed["lat"].to_list()
    assert (len(replayed), len(stored("fixes"))) == (34, 40)


def test_a_result_follows_new_fixes_and_skips_an_edit_whose_point_is_dropped():
    plain, sparse = editing.Recipe(("time",), Settings()), editing.Recipe(("near",), Settings(min_step_m=100))
    editing.act(ADMIN, "p1", "delete_point", NOON + timedelta(minutes=1))
    assert [it["applied"] for it in editing.shown(DAYS, sparse)["log"]] == [False]
    assert editing.shown(DAYS, plain)["kept"] == 39
    walk([60])
    assert editing.shown(DAYS, plain)["kept"] == 40
    editing.act(ADMIN, "p1", "split", NOON + timedelta(seconds=90))  # the robust method leaves such times
    with pytest.raises(InputError, match="no longer stored"):
        editing.act(ADMIN, "p1", "split", NOON - timedelta(minutes=1))
