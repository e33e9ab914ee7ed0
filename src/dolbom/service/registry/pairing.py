"""What a phone is told when it is paired, and whether it can follow it."""

import ipaddress
import json
from base64 import b64encode
from typing import Literal
from urllib.parse import quote, urlencode, urlsplit

from dolbom.service.config import is_loopback

HTTP, MOVE = 3, 2  # OwnTracks' numbers for a mode and a way of monitoring
EVERY_S = 60  # pacing and lapping cannot be seen in fewer fixes
AT_REST_EVERY_S = 900
# Unless its cache is filtered, a hub repeats a button's SOS flag in every later report.
HUB_SETTINGS = """\
mqtt:
  base_topic: {topic}
advanced:
  last_seen: ISO_8601
  cache_state_send_on_startup: false
availability:
  enabled: true
device_options:
  qos: 1
  filtered_cache: [sos, sos_alarm]
"""


def owntracks_link(url: str) -> str:
    """It names nobody: the secret in `url` says whose phone it is."""
    settings = {"_type": "configuration", "mode": HTTP, "url": url, "auth": False, "monitoring": MOVE}
    settings |= {"locatorInterval": EVERY_S, "moveModeLocatorInterval": EVERY_S}  # on iOS, and on Android
    settings |= {"username": "dolbom", "deviceId": "phone", "tid": "db"}
    encoded = b64encode(json.dumps(settings, separators=(",", ":")).encode())
    return f"owntracks:///config?inline={quote(encoded, safe='')}"


def traccar_link(url: str) -> str:
    """The app takes its settings from the query. By its own, a phone that stays at home would send nothing all day."""
    settings = {"accuracy": "high", "distance": 0, "interval": EVERY_S, "heartbeat": AT_REST_EVERY_S}
    return f"{url}?{urlencode(settings | {'stop_detection': 'true', 'buffer': 'true'})}"


def hub_settings(topic: str) -> str:
    """Lines for Zigbee2MQTT's configuration.yaml."""
    return HUB_SETTINGS.format(topic=json.dumps(topic, ensure_ascii=False))


def reach(url: str) -> Literal["nowhere", "nearby", "anywhere"]:
    """From where a device can post to it, as far as the address alone tells."""
    parts = urlsplit(url)
    if is_loopback(host := parts.hostname or "") or host == "0.0.0.0":
        return "nowhere"
    try:
        public = ipaddress.ip_address(host).is_global
    except ValueError:
        public = "." in host and not host.endswith((".local", ".lan", ".internal"))
    return "anywhere" if public and parts.scheme == "https" else "nearby"
