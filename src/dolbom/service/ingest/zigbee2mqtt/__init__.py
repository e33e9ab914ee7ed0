"""What Zigbee2MQTT's messages mean. Nothing here uses Django, the database or a clock.

The hub caches each device's state and repeats all of it in every message, except `action`. So a field that is true
says little by itself, and most rules compare a message with what was remembered from the ones before it.
"""

from dolbom.service.ingest.zigbee2mqtt.devices import roles
from dolbom.service.ingest.zigbee2mqtt.messages import flagged, interpret, may_be_alarm, without_activity
from dolbom.service.ingest.zigbee2mqtt.readings import Alarm, Reading, Role

__all__ = ["Alarm", "Reading", "Role", "flagged", "interpret", "may_be_alarm", "roles", "without_activity"]
