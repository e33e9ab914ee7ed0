"""Writes a small synthetic centre as a backup, which every later release must open whole.

    uv run python tests/service/formats/make.py

The file is named after the last migration. Once a format has been released, its file is never made again.
"""

import json
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

HERE = Path(__file__).parent


def fill():
    """Rows in every table of the database that is open."""
    from centre import ADMIN, detect, from_broker, later, load, resident, staff
    from django.utils import timezone
    from django_otp.plugins.otp_totp.models import TOTPDevice

    from dolbom.service import accounts
    from dolbom.service.alerts import escalation, notices, setup, states
    from dolbom.service.config import config
    from dolbom.service.models import Alert, ImportBatch, Notice, Resident
    from dolbom.service.night import jobs
    from dolbom.service.registry import residents, staffing
    from dolbom.service.watching import outages

    today, now = timezone.localdate(), timezone.now()
    nurse, chief = staff("nurse1", name="간호사 1", phone="010-0000-0001"), staff("admin1", "admin")
    TOTPDevice.objects.create(user=nurse.user, name="phone")
    accounts.add_token(ADMIN, "nurse1")
    staffing.add_cover(ADMIN, "nurse1", "admin1", today, today)
    staffing.add_duty(ADMIN, "nurse1", now, later(days=2))
    channel = setup.add_channel(ADMIN, "texts", "json://receiver.invalid/{phone}")
    load("people", "person name age nurse 독거\np1 가상1 81 nurse1 예\np2 가상2 77 nurse1 _")
    load("guardians", "person name phone\np1 보호자1 010-0000-0002")
    load("zones", "person lat lon radius_m\np1 37.5 127 200")
    post = resident("p1", topic="zigbee2mqtt/home1")
    from_broker("zigbee2mqtt/home1/거실", {"occupancy": False, "battery": 90})
    post({"sensor": "거실", "time": later(days=3).isoformat()})
    load("events", f"person time sensor\np1 {later(hours=-2).isoformat()} 현관\np1 {later(hours=-1).isoformat()} 주방")
    post({"_type": "location", "lat": 37.5001, "lon": 127.0, "tst": int(now.timestamp())})
    post(query="alarm=sos")
    detect()
    for minutes in (0, 11):
        escalation.escalate(later(minutes=minutes))
    states.resolve(chief, Alert.objects.get(kind="sos").pk, "real", "방문함")
    setup.switch_channel(ADMIN, channel.pk, False)
    residents.log_contact(nurse, "p1", "visit", "혈압 확인")
    residents.snooze(nurse, "p1", "insomnia", today + timedelta(7))
    residents.away_until(nurse, "p1", today)
    Resident.objects.update(added=today - timedelta(100))
    jobs.run(jobs.ask("brief").pk)
    outages.beat("server", now)
    notices.close(notices.announce(Notice.Kind.BROKER_DOWN, now), now)
    ImportBatch.objects.create()
    config().models.mkdir(exist_ok=True)
    (config().models / "sample.model").write_bytes(bytes(range(256)))


def main():
    sys.path.insert(0, str(HERE.parents[1]))
    from dolbom.service import startup

    with tempfile.TemporaryDirectory() as folder:
        startup.open_folder(Path(folder))
        from django.apps import apps
        from django.db.migrations.loader import MigrationLoader

        from dolbom.service.access import WORKER
        from dolbom.service.backups.taking import take

        fill()
        ((_, last),) = MigrationLoader(None).graph.leaf_nodes("service")
        models = [*apps.get_app_config("service").get_models(True), apps.get_model("otp_totp.TOTPDevice")]
        counts = {it._meta.label: it._base_manager.count() for it in models}
        take(WORKER, path := HERE / f"{last[:4]}.zip")
        path.with_suffix(".json").write_text(json.dumps(counts, indent=2) + "\n")


if __name__ == "__main__":
    main()
