"""The listener. The broker keeps each message until it is acknowledged, which is after it is stored.

The broker has one queue for all devices, in which an alarm would wait behind another device's flood. So the listener
empties that queue as fast as it can, which MQTT 5 allows, into queues of its own where devices take turns.
"""

import threading
from collections import deque
from typing import Any
from urllib.parse import unquote, urlsplit

from django.db import DataError, Error, close_old_connections
from django.utils.crypto import salted_hmac
from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from dolbom.service.config import config
from dolbom.service.fair_queue import FairQueue
from dolbom.service.ingest import topics, wire, zigbee2mqtt
from dolbom.service.ingest.topics import Published
from dolbom.service.journal import log, where
from dolbom.service.models import Device
from dolbom.service.registry.devices import above

MOST_UNACKNOWLEDGED = 65_535  # messages, which is the protocol's limit
MOST_BYTES_HELD = 64 << 20
SESSION_NEVER_EXPIRES = 0xFFFF_FFFF
STORED_AT_ONCE = 100  # of one device's messages


def client(name: str) -> Client:
    """Set up for the broker, and not yet connected. Its id lasts, so the broker keeps messages while it is away."""
    url = urlsplit(config().mqtt_url)
    identity = f"dolbom{salted_hmac('mqtt', name).hexdigest()[:16]}"
    made = Client(CallbackAPIVersion.VERSION2, identity, protocol=MQTTv5, manual_ack=True)
    if url.username:
        made.username_pw_set(unquote(url.username), unquote(url.password or ""))
    if url.scheme == "mqtts":
        made.tls_set(str(config().mqtt_ca) if config().mqtt_ca else None)
    made.reconnect_delay_set(1, 5)
    session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    session.ReceiveMaximum = MOST_UNACKNOWLEDGED
    session.SessionExpiryInterval = SESSION_NEVER_EXPIRES if name == "listener" else 0
    port = url.port or (8883 if url.scheme == "mqtts" else 1883)
    made.connect_async(url.hostname or "", port, clean_start=name != "listener", properties=session)
    return made


class Listener:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._subscribed = False
        self._subscription: int | None = None  # the packet id of the request for all topics
        self._devices: dict[str | None, int] = {}  # by topic
        self._alarm_topics: set[str] = set()
        self._alarms: FairQueue[Published] = FairQueue()
        self._others: FairQueue[Published] = FairQueue()
        # The protocol wants acknowledgements in the order in which the messages came.
        self._unacknowledged: deque[Published] = deque()
        self._stored: set[Published] = set()
        self._bytes_held = 0
        self._progress = threading.Condition()

        self._client = client("listener")
        self._client.on_connect = self._connected
        self._client.on_subscribe = self._confirmed
        self._client.on_message = self._received
        self.refresh_devices()
        self._threads = [
            threading.Thread(target=self._store_from, args=(it,), daemon=True) for it in (self._alarms, self._others)
        ]
        for thread in self._threads:
            thread.start()
        self._client.loop_start()

    @property
    def listening(self) -> bool:
        return self._subscribed and self._client.is_connected()

    def refresh_devices(self) -> None:
        """Learn of new devices. A hub published its list of sensors before it was paired, so that is asked for."""
        known, self._devices = self._devices, dict(Device.objects.exclude(topic=None).values_list("topic", "pk"))
        if self.listening:
            for topic in self._devices.keys() - known.keys():
                self._client.subscribe(f"{topic}/bridge/devices", qos=1)
                self._client.unsubscribe(f"{topic}/bridge/devices")

    def _connected(self, client: Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        self._subscribed = False
        with self._progress:  # the broker hands them over again
            self._unacknowledged.clear()
            self._stored.clear()
        if reason.is_failure:
            log.error("The broker refused the connection: %s", reason)
        else:
            self._subscription = client.subscribe("#", qos=1)[1]

    def _confirmed(self, client: Client, data: Any, mid: int, reasons: Any, properties: Any) -> None:
        if mid == self._subscription:
            self._subscribed = not reasons[0].is_failure

    def _received(self, client: Client, data: Any, given: MQTTMessage) -> None:
        """In the connection's thread, which must not wait for the database."""
        message = Published(
            given.topic, bytes(given.payload), bool(given.retain), given.qos, given.mid, bool(given.dup)
        )
        with self._progress:
            self._progress.wait_for(self._has_room)
            self._bytes_held += len(message.payload)
            self._unacknowledged.append(message)
        # A sensor that can raise an alarm has all its messages in one queue, since each is read against the last.
        if zigbee2mqtt.may_be_alarm(message.payload) and "/bridge/" not in message.topic:
            self._alarm_topics.add(message.topic)
        if message.topic in self._alarm_topics or wire.names_an_alarm(message.payload):
            self._alarms.put(message.topic, message)
        else:
            device = next((self._devices[it] for it in above(message.topic) if it in self._devices), None)
            self._others.put(device, message)

    def _has_room(self) -> bool:
        full = self._bytes_held > MOST_BYTES_HELD or len(self._unacknowledged) > MOST_UNACKNOWLEDGED
        return not full or self._stopping.is_set()

    def _store_from(self, queue: FairQueue[Published]) -> None:
        while True:
            with queue.turn(STORED_AT_ONCE) as messages:
                if not (messages and self._store(messages)):
                    return
            self._acknowledge(messages)

    def _store(self, messages: list[Published]) -> bool:
        """Try until they are stored, or cannot ever be. False if the server stopped first."""
        while True:
            try:
                topics.store(messages)
                return True
            except (Error, OSError) as error:
                if isinstance(error, DataError):  # waiting would not mend it
                    return self._store_singly(messages)
                log.error("A message from the broker could not be stored yet: %s", where(error))
                close_old_connections()
                if self._stopping.wait(1):
                    return False
            except Exception:  # it would come again for ever, and block all the others
                return self._store_singly(messages)

    def _store_singly(self, messages: list[Published]) -> bool:
        """One bad message costs only itself."""
        if len(messages) > 1:
            return all(self._store([message]) for message in messages)
        log.exception("A message from the broker was dropped")
        return True

    def _acknowledge(self, messages: list[Published]) -> None:
        with self._progress:
            self._bytes_held -= sum(len(it.payload) for it in messages)
            self._stored.update(messages)
            while self._unacknowledged and self._unacknowledged[0] in self._stored:
                done = self._unacknowledged.popleft()
                self._stored.remove(done)
                self._client.ack(done.mid, done.qos)
            self._progress.notify()

    def close(self) -> None:
        self._alarms.close()
        self._others.close()
        for thread in self._threads:
            thread.join()
        with self._progress:
            self._progress.notify()
        self._client.disconnect()
        self._client.loop_stop()
