"""What a phone is told when it is paired, and whether it can follow it."""

import ipaddress
import json
from base64 import b64encode
from typing import Literal
from urllib.parse import quote, urlsplit

from dolbom.service.config import is_loopback

HTTP, MOVE = 3, 2  # OwnTracks' numbers for a mode and a way of monitoring
EVERY_S = 60  # pacing and lapping cannot be seen in fewer fixes


def owntracks_link(url: str) -> str:
    """It names nobody: the secret in `url` says whose phone it is."""
    settings = {"_type": "configuration", "mode": HTTP, "url": url, "auth": False, "monitoring": MOVE}
    settings |= {"locatorInterval": EVERY_S, "moveModeLocatorInterval": EVERY_S}  # on iOS, and on Android
    settings |= {"username": "dolbom", "deviceId": "phone", "tid": "db"}
    encoded = b64encode(json.dumps(settings, separators=(",", ":")).encode())
    return f"owntracks:///config?inline={quote(encoded, safe='')}"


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
