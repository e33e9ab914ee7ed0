import os
import shutil
from pathlib import Path

import numba  # noqa: F401  Once it is loaded, a command on a small file leaves kernels compiled for the other tests
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import dolbom
from dolbom.words import chosen_language

# Playwright keeps an event loop in the main thread, which Django would take for asynchronous code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def english():
    token = chosen_language.set("en")
    yield
    chosen_language.reset(token)


@pytest.fixture(scope="session")
def shared():
    """The real data, which lies beside the checkout."""
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        pytest.skip("needs ../shared/data")
    return data


@pytest.fixture(scope="session")
def town():
    return dolbom.town.generate()


@pytest.fixture(scope="session")
def town_brief(town, tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    town.write(folder)
    return dolbom.brief.build(folder)


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("DOLBOM_FAIL_ON_SKIP"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure here: {report.longrepr}"
    return report
