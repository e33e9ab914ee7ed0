import re
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from centre import ADMIN, later, load, resident, send, staff
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from servers import Dolbom, answers, eventually, free_port, program

from dolbom.service import disk, doctor
from dolbom.service.alerts import setup
from dolbom.service.backups.taking import take
from dolbom.service.config import config
from dolbom.service.models import Device, Job, Parcel, Watch
from dolbom.service.registry import devices, staffing
from dolbom.service.watching.outages import CROWD, beat, check_network
from dolbom.words import say


def found():
    """Each check's level, by the end of its key. All can be said, and none names anybody."""
    checks = doctor.examine(ADMIN, thorough=True)
    assert not re.search(
        r"p1|nurse1|010-|secret", " ".join(say(it.what, lang) for it in checks for lang in ("ko", "en"))
    )
    return {it.what["key"].removeprefix("doctor."): it.level for it in checks}


def faults():
    return [key for key, level in found().items() if level == "fault"]


def test_a_fresh_install_on_a_closed_network_passes_and_no_folder_is_made(tmp_path):
    assert "closed network" in Dolbom(tmp_path / "data").run("doctor").stdout
    assert not (tmp_path / "data").exists()
    assert (found()["closed"], found()["stopped"], found()["no_admin"], faults()) == ("ok", "warning", "warning", [])
    with pytest.raises(PermissionDenied):
        doctor.examine(staff("nurse1"))


def test_a_bad_setting_or_a_broken_or_missing_database_is_a_fault(tmp_path):
    assert "DOLBOM_PORT" in Dolbom(tmp_path / "data", port="many").run("doctor", code=1).stdout
    (tmp_path / "data").mkdir()
    (tmp_path / "data/secret.key").write_text("key")
    assert "lacks its database" in Dolbom(tmp_path / "data").run("doctor", code=1).stdout
    (tmp_path / "data/dolbom.sqlite3").write_text("not a database" * 100)
    assert "restore a backup" in Dolbom(tmp_path / "data").run("doctor", code=1).stdout


@pytest.mark.parametrize(
    ("settings", "key", "level"),
    [
        ({"host": "0.0.0.0"}, "no_tls", "warning"),
        ({"proxy": "10.0.0.2"}, "proxy_unused", "warning"),
        ({"url": "https://care.example.org"}, "connected", "ok"),
        ({"url": "https://care.example.org", "proxy": "localhost"}, "proxy_wrong", "fault"),
        ({"url": "https://care.example.org", "proxy": "10.0.0.2"}, "proxy_wrong", "fault"),
        ({"url": "https://care.example.org", "host": "0.0.0.0"}, "proxy_bypassed", "warning"),
        ({"backups_kept": 0}, "backups_off", "warning"),
        ({"backup_dir": "elsewhere"}, "unknown_settings", "warning"),
    ],
)
def test_settings(setting, settings, key, level):
    setting(**settings)
    assert found()[key] == level


def test_data_that_others_can_read_and_a_full_disk_are_faults(monkeypatch):
    mode = config().data.stat().st_mode
    config().data.chmod(0o777)
    try:
        assert faults() == ["exposed"]
    finally:
        config().data.chmod(mode)
    nearly_full = shutil.disk_usage(config().data)._replace(free=1 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    assert faults() == ["disk_low", "backup_no_room"]


def test_a_worker_that_has_stopped_is_behind_or_cannot_judge_is_a_fault():
    resident()({"sensor": "hall"})
    beat("server", later(minutes=-2))
    assert faults() == ["stopped"]
    beat("server", timezone.now())
    assert faults() == ["detector_stopped"]
    beat("detector", timezone.now())
    assert (found()["working"], faults()) == ("ok", [])
    Parcel.objects.update(received=later(hours=-1))
    Watch.objects.create(person_id="p1", table="events", problem="p1")
    assert faults() == ["backlog", "unjudged"]


def test_devices_that_were_never_heard_or_cannot_be_understood_show():
    post = resident(topic="owntracks/a/b")
    assert {"never_heard", "no_broker"} <= found().keys()
    post("gibberish")
    assert ("never_heard" in found(), found()["unusable"]) == (False, "warning")


def test_alerts_that_reach_nobody_are_a_fault_until_somebody_has_a_phone(receiver, setting):
    setting(url="https://care.example.org")
    resident()
    load("people", "person nurse\np1 nurse1")
    assert (faults(), found()["no_accounts"]) == (["no_channel"], "warning")
    setup.add_channel(ADMIN, "texts", receiver.channel)
    staff("nurse1")
    assert (faults(), found()["no_phones"]) == (["nobody"], "warning")
    staff("chief", "admin", phone="010-0000-0001")
    assert (faults(), found()["only_duty"]) == ([], "warning")
    load("guardians", "person phone\np1 010-0000-0002")
    staffing.add_duty(ADMIN, "chief", later(hours=-1), shift := later(hours=8))
    assert ("only_duty" in found(), found()["roster_gap"]) == (False, "warning")
    staffing.add_duty(ADMIN, "chief", shift, shift + timedelta(1))
    assert found()["roster"] == "ok"


def test_a_channel_is_a_fault_from_a_failed_message_until_one_goes(receiver):
    setup.add_channel(ADMIN, "texts", receiver.channel)
    receiver.answer = lambda: (500, {})
    setup.send_test(ADMIN, user=staff("nurse1", phone="010-0000-0001").user)
    send()
    assert faults() == ["channel_failing"]
    receiver.answer = lambda: (200, {})
    setup.send_test(ADMIN, user=staff("nurse2", phone="010-0000-0002").user)
    send(later(seconds=10))
    assert faults() == []


def test_the_last_backup_and_the_last_night_show(tmp_path):
    assert found()["no_backup"] == "warning"
    take(ADMIN, tmp_path / "backup.zip")
    Job.objects.create(kind="night", state="done")
    assert (found()["backup"], found()["night"]) == ("ok", "ok")
    beat("backup", later(days=-3))
    Job.objects.create(kind="night", state="failed", problems=[{"en": "p1", "ko": "p1"}])
    assert (found()["backup_old"], faults()) == ("warning", ["night_failed"])


def test_a_broker_with_our_configuration_is_told_from_one_that_is_down_or_refuses(tmp_path, setting):
    deploy, port = Path(__file__).parents[2] / "deploy", free_port()
    text = (deploy / "mosquitto.conf").read_text().replace("/mosquitto/config", str(deploy))
    text = text.replace("/mosquitto/data", str(tmp_path)).replace("listener 1883", f"listener {port} 127.0.0.1")
    (tmp_path / "conf").write_text(text.replace("listener 9001\nprotocol websockets", "user root"))
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", tmp_path / "passwords", "dolbom", "secret"], check=True)
    setting(mqtt_url=f"mqtt://dolbom:secret@127.0.0.1:{port}")
    assert faults() == ["broker_down"]
    with subprocess.Popen([program("mosquitto"), "-c", tmp_path / "conf"]) as broker:
        try:
            eventually(lambda: answers(port), 10)
            assert found()["broker"] == "ok"
            setting(mqtt_url=f"mqtt://dolbom:secret2@127.0.0.1:{port}")
            assert faults() == ["broker_refuses"]
        finally:
            broker.terminate()


def test_a_cut_network_is_a_fault_and_a_device_that_stays_silent_shows():
    for n in range(CROWD):
        devices.add(ADMIN, "p1") if n else resident()
    Device.objects.update(heard=later(hours=-25))
    check_network(timezone.now())
    assert (found()["network_cut"], found()["silent"]) == ("fault", "warning")


def test_the_reserve_is_given_up_when_the_disk_fills_and_taken_again_when_there_is_room(monkeypatch):
    held = []
    for free in (1 << 40, 50 << 20, 0, 16 << 20, 1 << 40):
        monkeypatch.setattr(disk, "free_bytes", lambda free=free: free)
        disk.tend_reserve()
        held.append((config().data / "reserve").exists())
    assert held == [True, True, False, False, True]
