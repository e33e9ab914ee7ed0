"""Devices that post to the demo as real ones would: one resident calls for help, and another leaves their zone."""

import http.client
import time
from contextlib import closing, suppress
from threading import Event
from urllib.parse import urlencode, urlsplit

from dolbom import geo
from dolbom.service import accounts
from dolbom.service.demo.settling import Scene
from dolbom.service.models import Token

PATIENCE_S, LOOKING_S = 35, 10  # for somebody to come in, and then to look around
WALK_MINUTES, PACE_M_PER_MINUTE, REPORT_S = 30, 40, 30


def play(address: str, scene: Scene, stopping: Event) -> None:
    def post(path: str, **values: object) -> None:
        with suppress(OSError), closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)) as server:
            server.request("POST", f"{path}?{urlencode(values)}")
            server.getresponse().read()

    def walk(minutes: int, moment: float) -> None:
        metres = minutes * PACE_M_PER_MINUTE
        lat, lon = geo.moved(scene.zone["lat"], scene.zone["lon"], east_m=0.8 * metres, north_m=0.6 * metres)
        post(scene.walker, lat=float(lat), lon=float(lon), timestamp=int(moment), accuracy=12, batt=64)

    for _ in range(PATIENCE_S):
        if stopping.wait(1) or not accounts.valid(scene.link.rpartition("/")[2], Token.Use.LINK):
            break
    if stopping.wait(LOOKING_S):
        return
    post(scene.caller, alarm="sos", timestamp=int(time.time()))
    for minute in range(WALK_MINUTES + 1):  # as from a phone that has found its signal again
        walk(minute, time.time() - 60 * (WALK_MINUTES - minute))
    while not stopping.wait(REPORT_S):
        walk(WALK_MINUTES, time.time())
