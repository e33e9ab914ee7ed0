"""What the settings alone tell: the deployment, and who can reach the server."""

import ipaddress
import os
from collections.abc import Iterator

from dolbom.service.config import Config, config, is_loopback, variable
from dolbom.service.doctor.checks import Check, fault, ok, warning


def checks() -> Iterator[Check]:
    host, proxy = config().host, config().proxy
    if config().connected:
        yield ok("doctor.connected", url=config().url)
        if proxy != "*" and (not _is_address(proxy) or (is_loopback(host) and not is_loopback(proxy))):
            yield fault("doctor.proxy_wrong", proxy=proxy, host=host)
        elif not is_loopback(host) and (proxy == "*" or is_loopback(proxy)):
            yield warning("doctor.proxy_bypassed")
    else:
        yield ok("doctor.closed")
        if not is_loopback(host):
            yield warning("doctor.no_tls")
        if "proxy" in config().model_fields_set:
            yield warning("doctor.proxy_unused")
    if config().demo:
        yield warning("doctor.demo")
    given = {name for name in os.environ if name.startswith(variable(""))}
    if unknown := sorted(given - set(map(variable, Config.model_fields))):
        yield warning("doctor.unknown_settings", names=unknown)


def _is_address(text: str) -> bool:
    """The web server compares it with each caller's address, so a host name never matches."""
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
