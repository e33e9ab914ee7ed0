"""What was acknowledged outlives crashes, a full disk and a restart of the database. See DOLBOM_TEST_KILLS."""

import itertools
import os
import random
import re
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal
from servers import eventually, free_port, gone

import dolbom

KILLS, PHONES = int(os.environ.get("DOLBOM_TEST_KILLS", "2")), 4
# Connected, each message has a link with its id. No step is taken twice, and no cap holds one back.
SETTINGS = {"url": "https://care.example.org", "step_minutes": 600, "cap_per_hour": 100_000}
TURNS = "SELECT coalesce(sum(turn), 0) FROM service_watch"


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request):
    database = {"database_url": request.getfixturevalue("postgres").database()} if request.param == "postgres" else {}
    return SETTINGS | database


class Phones:
    """Each walks out of its zone and back, presses SOS now and then, and sends again until it is answered."""

    def __init__(self, receiver, server):
        self.receiver, self.server = receiver, server
        self.paths = self.server.enrol(PHONES, receiver.channel)
        self.fixes, self.alarms, self.refused = [], [], Counter()
        self.stopping, self.began = threading.Event(), int(time.time()) - 11 * 3600

    @contextmanager
    def walking(self):
        with ThreadPoolExecutor(PHONES) as pool:
            walks = pool.map(self._walk, range(PHONES))
            try:
                self.go_on()
                yield self
                self.go_on()
            finally:
                self.stopping.set()
            list(walks)

    def go_on(self, fixes=10 * PHONES):
        enough = len(self.fixes) + fixes
        eventually(lambda: len(self.fixes) >= enough)

    def _walk(self, n):
        for step in itertools.count():
            second, lat = self.began + 10 * step, 37.5 + (step % 20 in range(4, 10)) * 0.003
            message = {"timestamp": second, "lat": lat, "lon": 127, "accuracy": 10}
            message |= {"alarm": "sos"} if step % 15 == n else {}
            if step % 20 == 0 and self.stopping.is_set():
                return
            eventually(lambda message=message: self._taken(n, message), 60)
            self.fixes.append((f"p{n}", second, lat))
            self.alarms += [(f"p{n}", second)] * ("alarm" in message)
            self.stopping.wait(0.1 if KILLS < 10 else 0.2)

    def _taken(self, n, message):
        status = self.server.post(self.paths[n], message)
        self.refused[status] += status != 200
        return status == 200

    def check(self):
        """Returns how many messages came more than once."""
        server, seconds = self.server, pl.selectors.datetime().dt.epoch("s")
        untold = """SELECT 1 FROM service_alert WHERE id NOT IN
            (SELECT alert_id FROM service_message WHERE state = 'sent') AND verdict = ''"""
        eventually(lambda: server.judged() and not server.sql(untold), 150)
        fixes, found = server.export("fixes"), server.export("findings")
        assert fixes.select("person", seconds, "lat").rows() == sorted(self.fixes)
        assert sorted(found.filter(kind="sos").select("person", seconds)[:, :2].rows()) == sorted(self.alarms)
        outings = dolbom.tracks.wandering(fixes, server.export("zones"))
        assert len(outings) >= PHONES
        assert_frame_equal(found.remove(kind="sos").drop("reason"), outings.drop("reason"), check_row_order=False)
        # An alert has no row but its finding's, and one message: that to the guardian.
        messages = dict(server.sql("SELECT id, alert_id FROM service_message"))
        alerts = [pk for (pk,) in server.sql("SELECT id FROM service_alert ORDER BY id")]
        assert (sorted(messages.values()), len(alerts)) == (alerts, len(found))
        links = [int(re.search(r"/a/(\d+)\.", body["message"])[1]) for *_, body in self.receiver.got]
        assert set(links) == set(messages)
        print(f"{len(fixes)} fixes, {len(self.alarms)} SOS, {len(outings)} outings, {len(links)} messages received")
        return len(links) - len(messages)


def test_kill_9_under_load_loses_nothing_doubles_nothing_and_leaves_no_child(serve, settings, receiver):
    server, moments = serve(**settings), random.Random(0)
    receiver.answer = lambda: time.sleep(0.05) or (200, {})  # so that some kills find a message under way
    with Phones(receiver, server).walking() as phones:
        for kill in range(KILLS):
            if kill % 10 == 1:  # the detector takes longer to start, and is to be killed at work too
                before = server.sql(TURNS)
                eventually(lambda before=before: server.sql(TURNS) != before)
            time.sleep(moments.uniform(0, 2))
            children = server.children()
            server.stop(kill=True)
            eventually(lambda children=children: gone(children), 30)
            server.start()
    assert phones.check() <= KILLS * 8  # at most those that were under way
    assert {status for status, count in phones.refused.items() if count} == {0}


def test_a_second_server_on_one_folder_is_refused_and_the_first_goes_on(serve, receiver):
    first = serve(**SETTINGS)
    (path,) = first.enrol(1, receiver.channel)
    assert "already" in first.run("serve", "--port", free_port(), code=2).stderr
    assert first.post(path, "alarm=sos") == 200
    eventually(lambda: receiver.got)


def test_a_restart_of_postgres_loses_nothing_and_needs_none_of_the_server(serve, postgres, receiver):
    server = serve(database_url=postgres.database(), **SETTINGS)
    with Phones(receiver, server).walking() as phones:
        eventually(lambda: server.sql(TURNS) != [(0,)])
        postgres.stop()
        try:
            eventually(lambda: phones.refused[503])
            assert server.request("GET", "/healthz")[0] == 503
        finally:
            postgres.start()
        phones.go_on(20 * PHONES)
    assert phones.check() == 0
    assert server.request("GET", "/healthz")[0] == 200


@pytest.fixture
def disk(tmp_path):
    """A folder, and a way to leave a server no room in it: a small disk of its own, or else a limit on its files."""
    (folder := tmp_path / "disk").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
    mounted = subprocess.run(mounting, capture_output=True).returncode == 0

    @contextmanager
    def filled(server):
        with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(1 << 20))
        yield
        (folder / "ballast").unlink()

    @contextmanager
    def limited(server):
        processes = [psutil.Process(server.process.pid), *server.children()]
        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
        yield
        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)

    yield folder / "data", filled if mounted else limited
    if mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_answered_with_503_and_the_server_goes_on_when_there_is_room(disk, serve, receiver):
    folder, full = disk
    server = serve(folder, **SETTINGS)
    with Phones(receiver, server).walking() as phones:
        with full(server):
            eventually(lambda: phones.refused[503] > 40)
        phones.go_on(20 * PHONES)
    assert phones.check() == 0
    assert {status for status, count in phones.refused.items() if count} == {503}
