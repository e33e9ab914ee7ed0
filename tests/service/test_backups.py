import json
import runpy
import shutil
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from centre import ADMIN, load, staff, stored
from django.core.exceptions import PermissionDenied
from django.db.migrations.loader import MigrationLoader
from rows import refusal
from servers import Dolbom, eventually

from dolbom.service.backups import taking
from dolbom.service.backups.restoring import restore
from dolbom.service.config import config
from dolbom.service.registry import residents

FORMATS = Path(__file__).with_name("formats")
LATEST = max(FORMATS.glob("*.zip"))
# Every export, every row of every table, and the files. What a command or a running server adds is left out.
EVERYTHING = """
from django.apps import apps
from django.core import serializers
from dolbom.service.config import config
from dolbom.service.registry import exporting, rights
models = [*apps.get_app_config("service").get_models(True), apps.get_model("otp_totp.TOTPDevice")]
rows = {
    it._meta.label: serializers.serialize("python", it._base_manager.order_by("pk"))
    for it in models if it is not Pulse
}
exports = {it: exporting.table(admin, it).write_csv() for it in rights.RIGHTS if it != "audit"}
files = {it.name: it.read_bytes().hex() for it in (config().secret_file, *config().models.glob("*"))}
print(json.dumps({"rows": rows, "exports": exports, "files": files}, default=str))
"""
DOCTOR_AND_LIST = """
from dolbom.service import attention, doctor
from dolbom.words import say
assert [it.person_id for it in attention.items(admin)] == ["p2"]
print([say(it.what) for it in doctor.examine(admin)])
"""


def everything(server):
    found = json.loads(server.python(EVERYTHING))
    return found, found["rows"].pop("service.Audit")


def restored(backup, folder, **settings):
    (server := Dolbom(folder, **settings)).run("restore", backup)
    return server


@pytest.mark.parametrize("backup", sorted(FORMATS.glob("*.zip")), ids=lambda it: it.stem)
def test_a_backup_of_each_format_opens_whole(backup, tmp_path):
    """After a change to a format that is not yet released, run formats/make.py."""
    found, audit = everything(restored(backup, tmp_path / "data"))
    counts = json.loads(backup.with_suffix(".json").read_text())
    assert all(counts.values())
    assert [it["fields"]["action"] for it in audit[counts["service.Audit"] :]] == ["backup", "restore"]
    kept = {name: count for name, count in counts.items() if name not in ("service.Audit", "service.Pulse")}
    assert {name: len(found["rows"][name]) for name in kept} == kept
    assert "가상1" in found["exports"]["people"]
    assert "37.5001" in found["exports"]["fixes"]
    assert "현관" in found["exports"]["events"]


def test_the_present_format_has_its_backup():
    ((_, last),) = MigrationLoader(None).graph.leaf_nodes("service")
    assert LATEST.stem == last[:4]


def test_every_row_survives_the_way_to_postgresql_and_back(tmp_path, postgres):
    runpy.run_path(str(FORMATS / "make.py"))["fill"]()
    taking.take(ADMIN, first := tmp_path / "first.zip")
    original, audit = everything(Dolbom(config().data))
    there = restored(first, tmp_path / "there", database_url=postgres.database())
    there.run("backup", "-o", second := tmp_path / "second.zip")
    for server in (there, restored(second, tmp_path / "back")):
        found, its_audit = everything(server)
        assert found == original
        assert its_audit[: len(audit)] == audit
    there.run("device", "add", "p1")  # new ids go on from the old
    assert "(PostgreSQL) answers" in there.python(DOCTOR_AND_LIST)
    assert not (there.folder / "dolbom.sqlite3").exists()
    assert "DOLBOM_DATABASE_URL" in Dolbom(there.folder).run("backup", "-o", tmp_path / "empty.zip", code=2).stderr


@pytest.mark.parametrize("way", ["sqlite to sqlite", "sqlite to postgres", "postgres to sqlite"])
def test_a_backup_under_load_is_one_moment_with_all_that_was_acknowledged(way, tmp_path, serve, request, file):
    source, _, target = (
        {"database_url": request.getfixturevalue("postgres").database()} if it == "postgres" else {}
        for it in way.split()
    )
    server, answered, stopping = serve(**source), [], threading.Event()
    server.run("import", "people", file("person\np1"))
    path = server.run("device", "add", "p1", "--consent", "the resident").stdout.strip()

    def post():
        # Each message writes a parcel and counts a bad row on the device, in one transaction.
        while not stopping.wait(0.01):
            rows = [{"time": 1_700_000_000 + len(answered), "sensor": "hall"}, {"time": "never"}]
            assert server.request("POST", path, {"heartbeats": rows})[0] == 200
            answered.append(True)

    with ThreadPoolExecutor() as pool:
        posting = pool.submit(post)
        try:
            before = eventually(lambda: len(answered) > 20 and len(answered))
            server.run("backup", "-o", backup := tmp_path / "backup.zip")
        finally:
            stopping.set()
    posting.result()
    server.stop()
    copy = everything(restored(backup, tmp_path / "copy", **target))[0]
    rows = copy["exports"]["heartbeats"].splitlines()[1:]
    assert before < len(rows) == copy["rows"]["service.Device"][0]["fields"]["unusable"]
    original = everything(server)[0]["exports"]
    assert rows == original["heartbeats"].splitlines()[1 : len(rows) + 1]
    assert {it for it in original if original[it] != copy["exports"][it]} <= {"heartbeats", "devices"}


def test_a_backup_is_private_audited_and_for_admins(tmp_path):
    taking.take(ADMIN, path := tmp_path / "new" / "backup.zip")
    assert (path.stat().st_mode & 0o777, list(path.parent.iterdir())) == (0o600, [path])
    assert stored("audit")["action", "detail"].rows() == [("backup", "backup.zip")]
    with pytest.raises(PermissionDenied):
        taking.take(staff("nurse1"), path)


def test_a_backup_that_fails_leaves_the_one_before(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "backup.zip").write_bytes(b"the one before")
    monkeypatch.setattr("os.fsync", full)
    assert "No space left" in refusal(taking.take, ADMIN, path)
    monkeypatch.setattr(taking, "SPARE_BYTES", 1 << 60)
    assert "Make room" in refusal(taking.take, ADMIN, path)
    assert [it.read_bytes() for it in tmp_path.iterdir()] == [b"the one before"]


def test_a_backup_never_replaces_the_servers_own_files():
    for path in (config().database_file, config().secret_file, config().models / "it", config().data):
        assert "server's own" in refusal(taking.take, ADMIN, path)


def test_a_backup_keeps_nothing_of_someone_who_was_erased(tmp_path):
    load("people", "person name\np1 erased-name\np2 kept-name")
    residents.erase(ADMIN, "p1")
    taking.take(ADMIN, path := tmp_path / "backup.zip")
    database = zipfile.ZipFile(path).read("dolbom.sqlite3")
    assert (b"kept-name" in database, b"erased-name" in database) == (True, False)


def repacked(path, **changed):
    """The fixture, with members changed by name and a sound checksum."""
    with zipfile.ZipFile(LATEST) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            if (data := changed.get(name.rpartition(".")[2], bytes)(old.read(name))) is not None:
                new.writestr(name, data)
    return path


def after(statement, folder):
    def change(data):
        (path := folder / "changed.sqlite3").write_bytes(data)
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statement)
        return path.read_bytes()

    return change


@pytest.fixture
def elsewhere(tmp_path, setting):
    setting(data=tmp_path / "new" / "data")
    return config().data


def test_a_damaged_file_is_refused_and_leaves_nothing(tmp_path, file, elsewhere):
    whole = LATEST.read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    broken = [b"", b"person\np1", whole[:-30], whole[: len(whole) // 2], whole[:900] + whole[1900:], flipped]
    paths = [file(data, f"{n}.zip") for n, data in enumerate(broken)]
    paths += [
        repacked(tmp_path / "no-model.zip", model=lambda _: None),
        repacked(tmp_path / "no-key.zip", key=lambda _: b""),
        repacked(tmp_path / "empty.zip", sqlite3=lambda _: b""),
        repacked(tmp_path / "torn.zip", sqlite3=lambda it: it[:20_000] + bytes(40_000) + it[60_000:]),
        repacked(tmp_path / "list.zip", json=lambda _: b"[]"),
    ]
    for path in paths:
        assert "damaged" in refusal(restore, path), path
        assert not elsewhere.parent.exists()


def test_a_backup_from_a_newer_release_is_refused(tmp_path, elsewhere):
    newer = repacked(tmp_path / "release.zip", json=lambda it: json.dumps(json.loads(it) | {"release": "99.0"}))
    assert "newer" in refusal(restore, newer)
    migrated = after("INSERT INTO django_migrations VALUES (999, 'service', '9999_later', '2030-01-01')", tmp_path)
    done = Dolbom(elsewhere).run("restore", repacked(tmp_path / "format.zip", sqlite3=migrated), code=2)
    assert "newer" in done.stderr
    assert not elsewhere.parent.exists()


def test_a_folder_that_holds_data_is_refused_but_not_one_that_holds_only_backups(tmp_path):
    (backups := tmp_path / "data" / "backups").mkdir(parents=True)
    server = restored(shutil.copy(LATEST, backups), backups.parent)
    before = (server.folder / "dolbom.sqlite3").read_bytes()
    assert "already holds" in server.run("restore", LATEST, code=2).stderr
    assert (server.folder / "dolbom.sqlite3").read_bytes() == before


def test_a_restore_that_fails_leaves_postgresql_empty_and_one_that_holds_data_is_refused(tmp_path, postgres):
    server = Dolbom(tmp_path / "data", database_url=(url := postgres.database()))
    orphans = repacked(tmp_path / "orphans.zip", sqlite3=after("DELETE FROM service_resident", tmp_path))
    assert "did not take" in server.run("restore", orphans, code=2).stderr
    assert not server.folder.exists()
    server.run("restore", LATEST)
    assert (
        "already holds"
        in (second := Dolbom(tmp_path / "second", database_url=url)).run("restore", LATEST, code=2).stderr
    )
    assert not second.folder.exists()
