"""Checks dolbom as a user gets it: uv run python .ci/wheel.py

It builds the wheel, installs it with only its declared dependencies, and uses it from an empty folder. Given the path
of a `dolbom` that is already installed, it uses that one, and needs nothing but Python.
"""

import html
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
PATIENCE_S = 300
WINDOWS = sys.platform == "win32"


def install(scratch):
    uv = os.environ.get("UV", "uv")
    subprocess.run([uv, "build", "--quiet", "--out-dir", scratch, ROOT], check=True)
    (wheel,) = scratch.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", "dolbom"], cwd=ROOT / "src", encoding="utf-8").splitlines()
    with zipfile.ZipFile(wheel) as archive:
        missing = {*tracked, "dolbom/py.typed"} - set(archive.namelist())
    assert not missing, f"not in the wheel: {sorted(missing)}"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, scratch / "venv"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", scratch / "venv", wheel], check=True)
    return scratch / "venv" / ("Scripts" if WINDOWS else "bin") / "dolbom"


@contextmanager
def running(line, folder):
    """The one-time link that the command prints. It has a Korean folder, and a pipe as Korean Windows gives it."""
    folder.mkdir()
    settings = {name: value for name, value in os.environ.items() if not name.startswith("DOLBOM_")}
    settings |= {"PYTHONIOENCODING": "cp949"}
    with subprocess.Popen(line, cwd=folder, env=settings, stdout=subprocess.PIPE, encoding="cp949") as process:
        watchdog = threading.Timer(PATIENCE_S, process.kill)
        watchdog.start()
        try:
            link = next((found[0] for said in process.stdout if (found := re.search(r"http://[\d.:]+/\S+", said))), "")
            assert link, f"{line[1]} printed no link"
            yield link
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()
            watchdog.cancel()
    assert WINDOWS or process.returncode == 0, f"{line[1]} ended with {process.returncode}"


def browse(link):
    """The link's page, each that it leads to, and all that those load. Any error status raises."""
    browser, seen = build_opener(ProxyHandler({}), HTTPCookieProcessor()), {}

    def get(path):
        if path not in seen:
            with browser.open(urljoin(link, html.unescape(path)), timeout=PATIENCE_S) as answer:
                seen[path] = answer.read().decode(errors="replace")
        return seen[path]

    first = get(link)
    for page in [first, *map(get, re.findall(r'<a [^>]*href="(/[\w/-]*)"', first))]:
        for path in re.findall(r'<(?:script|link|img) [^>]*(?:src|href)="(?!data:)([^"]+)"', page):
            assert path.startswith("/static/"), path
            assert get(path), path
    assert any(path.endswith(".css") for path in seen)
    print(f"{len(seen)} pages and files served")
    return first


def use(dolbom, scratch):
    with running([dolbom, "serve", "--data", "자료", "--port", "0", "--lang", "ko"], scratch / "빈 폴더") as link:
        assert 'type="password"' in browse(link)
    with running([dolbom, "demo", "--residents", "100", "--lang", "ko"], scratch / "시연 폴더") as link:
        assert "브리핑" in browse(link)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        use(Path(sys.argv[1]).absolute() if sys.argv[1:] else install(Path(name)), Path(name))
