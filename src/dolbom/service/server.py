"""`dolbom serve`: the web server and the worker, started and stopped together."""

import copy
import gc
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.wsgi import get_wsgi_application
from django.db import Error, close_old_connections
from django.http import parse_cookie
from django.urls import get_resolver
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from dolbom.service import accounts, analysis, disk, startup
from dolbom.service.api import errors
from dolbom.service.config import config
from dolbom.service.lanes import Dispatcher
from dolbom.service.models import Token
from dolbom.service.worker import Worker
from dolbom.tables import refuse
from dolbom.words import phrase

CONNECTIONS = 400 if sys.platform == "win32" else 900  # Windows selects among 512 sockets at most
UPLOADS = ("/import", "/api/import")


def _from_staff(headers: dict[str, str]) -> bool:
    """Or any stranger could fill the disk. What they may import is for the view to say."""
    try:
        if token := headers.get("AUTHORIZATION", "").partition(" ")[2]:
            return accounts.valid(token, Token.Use.API) is not None
        key = parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME, "")
        return key.isalnum() and SESSION_KEY in SessionStore(key)
    except Error:
        close_old_connections()
        return False


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    """Waitress reads a whole body before Django sees it, so the limit for each path has to be set here."""

    adj: Any

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.path.startswith(UPLOADS) and self.body_rcv is not None and _from_staff(self.headers):
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = settings.UPLOAD_BYTES

    def received(self, data: bytes) -> int:
        taken: int = super().received(data)
        if (error := self.error) and getattr(self, "path", "").startswith(errors.PREFIX):
            body = errors.explanation(error.code, config().lang)
            error.to_response = lambda _: (f"{error.code} {error.reason}", [("Content-Type", errors.JSON)], body)
        return taken


class _Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = _Parser


def address(port: int | None = None) -> str:
    """Where a browser finds the server."""
    host = "127.0.0.1" if config().host in ("0.0.0.0", "::") else config().host
    return config().url.rstrip("/") or f"http://{f'[{host}]' if ':' in host else host}:{port or config().port}"


def serve(ready: Callable[[str], None]) -> None:
    """Until the process is told to stop. `ready` is called with the server's address once it answers."""
    with disk.refusing_when_full(), startup.only_server():
        _serve(ready)


def _serve(ready: Callable[[str], None]) -> None:
    host, proxied = config().host, {"x-forwarded-for", "x-forwarded-proto"}
    try:
        listening = socket.create_server(
            (host, config().port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        refuse(phrase("bad.port", why=error.strerror), f"{host}:{config().port}")
    web = create_server(
        get_wsgi_application(),
        sockets=[listening],
        _dispatcher=Dispatcher(CONNECTIONS),
        ident="dolbom",
        connection_limit=CONNECTIONS,
        asyncore_use_poll=True,
        channel_timeout=30,
        cleanup_interval=5,
        max_request_header_size=32 << 10,
        max_request_body_size=settings.MESSAGE_BYTES + 1,
        **({"trusted_proxy": config().proxy, "trusted_proxy_headers": proxied} if config().connected else {}),
    )
    web.channel_class = _Channel
    _ = get_resolver().url_patterns  # or the first caller would wait for every view to be imported
    gc.freeze()  # a full collection would walk every module, and stop all threads for a tenth of a second
    sys.setswitchinterval(0.001)  # a thread that computes gives way sooner to one with an SOS
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    worker = Worker()
    try:
        ready(address(listening.getsockname()[1]))
        web.run()
    except KeyboardInterrupt:
        pass
    finally:
        web.close()
        analysis.stop()
        worker.close()
