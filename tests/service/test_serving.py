"""One real `dolbom serve`, which the tests here share."""

import io
import json
import re
import socket
import sqlite3
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import polars as pl
import psutil
import pytest
import requests
from polars.testing import assert_frame_equal
from servers import NAME, Dolbom, Receiver, eventually, gone, guardian, running

import dolbom


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Receiver() as receiver, running(tmp_path_factory.mktemp("serving") / "data") as start:
        it = start()
        it.receiver, it.paths = receiver, it.enrol(6, receiver.channel)
        yield it


def test_a_real_log_sent_a_message_at_a_time_gives_the_findings_of_the_command(server, shared, tmp_path):
    logs = (dolbom.read(path, "events") for path in sorted((shared / "centre/events").glob("*.csv")))
    ends = ((log, dolbom.home.detect(log)["end"].min()) for log in logs)
    # The shortest that has a finding, up to the day after it.
    log = min((log.filter(log["time"] < end + timedelta(1)) for log, end in ends if end), key=len)["time", "sensor"]
    for time, sensor in log.sort("time", maintain_order=True)["time", "sensor"].rows():
        assert server.post(server.paths[0], {"time": time.isoformat(), "sensor": sensor}) == 200
    eventually(server.judged)
    log.write_csv(tmp_path / "p0.csv")
    line = server.line("home", "detect", tmp_path / "p0.csv", "-o", tmp_path / "found.parquet")[:-2]
    subprocess.run(line, check=True, capture_output=True)
    expected = pl.read_parquet(tmp_path / "found.parquet")
    assert len(expected)
    assert_frame_equal(server.export("findings").filter(person="p0"), expected)


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
        connection.sendall(
            f"POST {server.paths[1]} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5000000\r\n\r\n".encode()
        )
        assert b" 413 " in connection.recv(100)


def test_a_flood_is_refused_and_another_devices_sos_is_sent_during_it(server):
    large, statuses, over = json.dumps({"_type": "waypoints", "padding": "x" * 4_000_000}), set(), threading.Event()

    def flood(body):
        while not over.is_set():
            statuses.add(server.post(server.paths[1], body))

    with ThreadPoolExecutor(24) as pool:
        pool.map(flood, [large] * 4 + ["id=7"] * 20)
        try:
            eventually(lambda: 503 in statuses)
            assert server.post(server.paths[2], "alarm=sos") == 200
            eventually(lambda: guardian(2) in server.receiver.phones)
        finally:
            over.set()
    assert statuses <= {200, 429, 503}


def test_the_log_has_no_secret_name_phone_or_position(server):
    path, server.receiver.answer = server.paths[3], lambda: (500, {})
    for method, body in (
        ("POST", f'{{"sensor": "{NAME}", "lat": '),
        ("DELETE", ""),
        ("POST", "alarm=sos&lat=37.51234"),
    ):
        server.request(method, path, body.encode())
    server.request("GET", f"{path}x")
    server.request("GET", f"/nowhere{path}")
    server.request("GET", path, headers={"Host": NAME.encode()})
    eventually(lambda: server.sql("SELECT 1 FROM service_message WHERE error != ''"))
    server.receiver.answer, log = lambda: (200, {}), server.log.read_text()
    assert server.url in log
    assert not [it for it in (*(it[8:] for it in server.paths), NAME, guardian(3), "37.51234") if it in log]


def test_only_the_detector_loads_numba_and_nothing_loads_jax(server):
    def heavy(process):
        return {name for name in ("jaxlib", "llvmlite") for it in process.memory_maps() if name in it.path}

    server.post(server.paths[4], {"alarm": "sos", "lat": 37.5, "lon": 127})
    eventually(lambda: guardian(4) in server.receiver.phones and server.judged())
    assert (heavy(psutil.Process(server.process.pid)), heavy(server.detector())) == (set(), {"llvmlite"})


def test_a_killed_detector_comes_back_and_healthz_fails_while_it_is_long_gone(server):
    eventually(server.judged)
    (detector := eventually(server.detector)).suspend()
    try:
        server.python(
            "from datetime import UTC, datetime, timedelta\n"
            "Pulse.objects.filter(name='detector').update(at=datetime.now(UTC) - timedelta(minutes=6))"
        )
        assert server.request("GET", "/healthz")[0] == 503
        assert server.post(server.paths[5], {"lat": 37.5, "lon": 127}) == 200
    finally:
        detector.kill()
    eventually(lambda: server.request("GET", "/healthz")[0] == 200 and server.judged())


def test_sigterm_finishes_the_message_under_way_and_stops_everything(serve, receiver):
    server, answering = serve(), threading.Event()
    receiver.answer = lambda: answering.wait(60) and (200, {})
    server.post(server.enrol(1, receiver.channel)[0], "alarm=sos")
    eventually(lambda: receiver.got)
    children, detector = server.children(), server.detector()
    server.process.terminate()
    eventually(lambda: gone([detector]))
    answering.set()
    assert server.process.wait(60) == 0
    eventually(lambda: gone(children))
    assert server.sql("SELECT state FROM service_message") == [("sent",)]


@pytest.mark.parametrize("header", ["Cookie: dolbom_session=abcdefgh12345678", "Authorization: Bearer guess"])
def test_a_stranger_cannot_upload(server, header):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        connection.sendall(
            f"POST /import HTTP/1.1\r\nHost: localhost\r\n{header}\r\nContent-Length: {9 << 20}\r\n\r\n".encode()
        )
        assert b" 413 " in connection.recv(100)


def test_a_workbook_that_asks_for_endless_memory_is_refused_and_the_server_goes_on(server, tmp_path):
    plain = tmp_path / "plain.xlsx"
    pl.DataFrame({"person": ["p9"]}).write_excel(plain)
    bomb = io.BytesIO()
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(bomb, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith("sheet1.xml"):
                far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
                content = re.sub(rb"<dimension [^>]*>", b"", content).replace(b"</sheetData>", far)
            new.writestr(name, content)
    token = server.python(
        "from dolbom.service import accounts\n"
        "accounts.add(admin, 'importer', 'admin'); print(accounts.add_token(admin, 'importer').secret)"
    )
    headers = {"Authorization": f"Bearer {token.strip()}"}
    answers = [
        requests.post(f"{server.url}/api/import/people", files={"file": ("a.xlsx", it)}, headers=headers, timeout=90)
        for it in (bomb.getvalue(), plain.read_bytes())
    ]
    assert [it.status_code for it in answers] == [400, 200], answers[0].text
    assert server.request("GET", "/healthz")[0] == 200


@pytest.mark.parametrize("how", ["truncated", "rows deleted"])
def test_an_emptied_database_does_not_start_as_a_new_centre(tmp_path, how):
    centre = Dolbom(tmp_path / "data")
    centre.enrol(1)
    if how == "truncated":
        for path in centre.folder.glob("dolbom.sqlite3*"):
            path.write_bytes(b"")
    else:
        with closing(sqlite3.connect(centre.folder / "dolbom.sqlite3")) as database, database:
            for table in ("pulse", "device", "guardian", "record", "consent", "resident"):
                database.execute(f"DELETE FROM service_{table}")
    for _ in range(2):
        assert "backup" in centre.run("serve", "--port", centre.port, code=2).stderr
