"""Facts that format 0002 kept inside JSON, or worked out each time, move into columns."""

import json
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import F, Q

PRIORITIES = {"sos": 0, "fall": 0, "inactivity": 1, "wandering": 1, "left_zone": 1}
ROUTINE = 2
FRESH = timedelta(hours=12)
ENGINE_TICK = timedelta(minutes=5)
ENGINE_CAUSES = ("dead_hub", "dead_sensor", "stuck_sensor")


def fill(apps: Any, editor: Any) -> None:
    database = editor.connection.alias

    def rows(model: str) -> Any:
        return apps.get_model("service", model).objects.using(database)

    _fill_alerts(rows)
    for kind in PRIORITIES:
        rows("Message").filter(alert__kind=kind, urgency__lt=ROUTINE).update(category=kind)
    rows("Message").filter(urgency=ROUTINE).update(category="routine")
    for device in rows("Device").exclude(memory={}):
        for name, state in device.memory.items():
            rows("Sensor").create(device=device, name=name, role="activity", state=state)
    for outage in rows("Outage").filter(cause="hub"):
        hubs = rows("Device").filter(person=outage.person_id, topic__isnull=False).order_by("-id")
        outage.device = hubs.exclude(memory={}).first() or hubs.first()
        outage.save()
    if editor.connection.vendor == "postgresql":  # it alters no table while checks of its rows are pending
        editor.connection.check_constraints()


def _fill_alerts(rows: Any) -> None:
    for kind, priority in PRIORITIES.items():
        fresh = Q(end__gte=F("created") - FRESH) | Q(raised_at__gte=F("created") - FRESH)
        rows("Alert").filter(fresh, kind=kind).update(priority=priority)
    devices = set(rows("Device").values_list("pk", flat=True))
    judged_until = dict(rows("Watch").filter(table="events").values_list("person", "until"))
    for alert in rows("Alert").filter(kind__in=("sos", "left_zone", "inactivity", "device_silent")):
        said = json.loads(alert.reason) if alert.reason.startswith("{") else {}
        said = said["what"] if said.get("key") == "reason.cautious" else said
        reason = said.get("key", "").removeprefix("reason.")
        if alert.key and (device := int(alert.key.split(":")[1])) in devices:
            alert.device_id = device
        if alert.kind == "left_zone":
            alert.ongoing = reason == "left_zone"
        elif alert.table == "events":
            until = judged_until.get(alert.person_id)
            alert.ongoing = bool(until and not alert.withdrawn and alert.end > until - ENGINE_TICK)
            alert.cause = reason if reason in ENGINE_CAUSES else None
        elif alert.kind == "device_silent":  # the server's next look at silences ends those that are over
            alert.ongoing, alert.cause = True, "no_data"
        alert.save(update_fields=["device", "ongoing", "cause"])


class Migration(migrations.Migration):
    dependencies = (("service", "0003_alarms_and_notices"),)
    operations = (migrations.RunPython(fill), migrations.RemoveField(model_name="device", name="memory"))
