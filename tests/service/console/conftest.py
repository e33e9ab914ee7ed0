"""The console in Chromium, served by this process from the tests' own database."""

import re
import threading
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.test import Client
from django.utils import timezone
from waitress import create_server

from dolbom.service import analysis, health
from dolbom.service.console.signing_in import BACKEND
from dolbom.service.watching.outages import beat
from dolbom.words import catalogue


@pytest.fixture(scope="session")
def site():
    server = create_server(get_wsgi_application(), host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    yield f"http://127.0.0.1:{server.effective_port}"
    analysis.stop()


@pytest.fixture
def console(browser, site, empty_database):
    """Open a path as a viewer, or with None as nobody. The test fails on an error, or on a request to another host.

    A page that is meant to answer with an error says so with `refused`.
    """
    faults, windows = [], []
    for part in health.WORKER:
        beat(part, timezone.now())

    def visit(viewer, path, *, lang="en", width=1280, refused=False):
        window = browser.new_context(base_url=site, viewport={"width": width, "height": 900})
        windows.append(window)
        cookies = {settings.LANGUAGE_COOKIE_NAME: lang}
        if viewer:
            (client := Client()).force_login(viewer.user, BACKEND)
            cookies |= {name: morsel.value for name, morsel in client.cookies.items()}
        window.add_cookies([{"name": name, "value": value, "url": site} for name, value in cookies.items()])

        def heard(message):
            if message.type == "error" and not (refused and "status of 4" in message.text):
                faults.append(message.text)

        window.on("request", lambda it: urlsplit(it.url).hostname in (None, "127.0.0.1") or faults.append(it.url))
        window.on("console", heard)
        window.on("weberror", lambda it: faults.append(it.error))
        page = window.new_page()
        page.goto(path)
        return page

    yield visit
    for window in windows:
        window.close()
    assert not faults


@pytest.fixture(scope="session")
def sound():
    """Assert that a page as it stands is accessible, fits its window, shows no key, and ran no user's markup.

    Tests put `<b data-markup>` in names and notes.
    """
    axe, keys = Axe(), set(catalogue("en"))

    def check(page):
        found = axe.run(page).response["violations"]
        assert not [(it["id"], it["nodes"][0]["html"]) for it in found if it["impact"] in ("serious", "critical")]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not keys & set(re.findall(r"[a-z_]+\.[a-z_]+", page.inner_text("body")))
        assert not page.locator("[data-markup]").count()

    return check
