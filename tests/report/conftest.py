import pytest

from dolbom.report import write_brief


@pytest.fixture
def visit(browser, tmp_path):
    """Open a brief, or a page's text. The test fails if the page asks for anything else or has an error."""
    faults = []

    def open_page(brief, lang="en", width=1100):
        if isinstance(brief, str):
            (tmp_path / "index.html").write_text(brief, "utf-8")
        else:
            write_brief(brief, tmp_path, lang)
        address, page = (tmp_path / "index.html").as_uri(), browser.new_page(viewport={"width": width, "height": 800})
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(address)
        return page

    yield open_page
    assert not faults
