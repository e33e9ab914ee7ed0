import os
import re
import subprocess
import sys

import pytest
from centre import staff
from django.test import Client
from playwright.sync_api import expect
from servers import eventually

from dolbom.service.console.signing_in import BACKEND


@pytest.mark.browser
def test_the_demo_ends_in_the_console_and_touches_nothing_real(browser, sound, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    real = {"DATA": tmp_path / "real", "DATABASE_URL": "not even valid", "HOST": "nowhere", "TZ": "Mars/Olympus"}
    env = os.environ | {f"DOLBOM_{name}": str(value) for name, value in real.items()} | {"TMPDIR": str(scratch)}
    line = [sys.executable, "-m", "dolbom", "demo", tmp_path / "town", "--residents", "100", "--lang", "en"]
    with subprocess.Popen(line, env=env, stdout=subprocess.PIPE, text=True) as demo, browser.new_context() as window:
        try:
            link = re.search(r"http://127\.0\.0\.1:\S+", demo.stdout.readline())[0]
            page, faults = window.new_page(), []
            window.on("console", lambda it: it.type == "error" and faults.append(it.text))
            window.on("weberror", lambda it: faults.append(it.error))
            page.goto(link)
            expect(page.locator(".line", has_text="SOS")).to_be_visible(timeout=60_000)
            expect(page.locator("#checked")).to_be_visible(timeout=300_000)
            expect(page.locator(".line", has_text="Left the safe zone")).to_have_count(2, timeout=300_000)
            expect(page.locator("#warnings")).to_have_text(
                "", timeout=120_000
            )  # nothing is stale, missing or undelivered
            sound(page)

            page.get_by_role("link", name="Other roles").click()
            with window.expect_page() as opened:
                page.locator(".notice", has_text="SOS").get_by_role("link").click()
            opened.value.get_by_role("button", name="I will check on them").click()
            expect(opened.value.get_by_text("is checking on them")).to_be_visible()
            page.get_by_role("button", name="Nurse").first.click()
            expect(page.locator(".own")).to_contain_text("가상간호사 1")
            assert not faults
            assert window.request.get(link).status == 404
            eventually((tmp_path / "town/brief/index.html").exists, 300)
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert not (tmp_path / "real").exists()
    assert not list(scratch.glob("dolbom-demo-*"))


def test_nobody_changes_roles_outside_the_demos_own_accounts(setting):
    def tries(viewer):
        (client := Client(HTTP_HOST="localhost")).force_login(viewer.user, BACKEND)
        return client.post("/demo", {"username": "demo-admin"}).status_code

    staff("demo-admin", "admin")
    cast, real = staff("demo-nurse1"), staff("kim")
    assert tries(cast) == 404
    setting(demo=True)
    assert (tries(cast), tries(real)) == (302, 404)
