"""Sending through Apprise, and finding out why it failed, which Apprise reports only in its log."""

import logging
import re
import smtplib
import sys
from http import HTTPStatus
from typing import Any

import apprise
from apprise.logger import quiet_logs

from dolbom.service.alerts.errors import Passing, Permanent, http_error, network_error

# The names that Apprise's plugins give to the part of their URL that is a recipient.
PHONE_TOKENS = {"target_phone", "target_phone_no", "target_sms"}
EMAIL_TOKENS = {"target_email"}

# These take a number as it is dialled locally, most of them because they send from the centre's own SIM or carrier.
NATIONAL_NUMBER_SCHEMES = {"dingtalk", "smpp", "smpps", "smseagle", "smseagles", "sparetext", "sparetexts", "textbee"}

# These take an "info" notification as an order to close an incident, and report success without sending anything.
INCIDENT_SCHEMES = {"jira", "opsgenie"}

# The two ways in which plugins log an HTTP status.
LOGGED_STATUS = re.compile(r"(?:error=|notification failed: )([3-5][0-9]{2})\b")

# Twilio's plugin logs Twilio's own code in place of the status. Those in the 20000s are refusals of the request.
LOGGED_TWILIO_CODE = re.compile(r"Twilio.*error=(2[0-9]{4})\b", re.DOTALL)
RETRYABLE_TWILIO_CODES = {
    "20429",  # too many requests
    "20500",  # server error
    "20503",  # service unavailable
    "21611",  # the sender's queue is full
}

# Only these redirects repeat the POST. After any other the text is dropped, and a login page's 200 would pass for sent.
REPEATING_REDIRECTS = {HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT}


class FailureRecorder(logging.Handler):
    """Reads one plugin's warnings, and keeps only the last failure that they describe, with none of their text."""

    def __init__(self) -> None:
        super().__init__()
        self.error: Passing | Permanent = Passing("undelivered")
        self.http_status: int | None = None

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        exception = sys.exception()  # a plugin logs an exception from inside its `except` block
        if twilio := LOGGED_TWILIO_CODE.search(message):
            code = f"twilio {twilio[1]}"
            self.error = Passing(code) if twilio[1] in RETRYABLE_TWILIO_CODES else Permanent(code)
        elif status := LOGGED_STATUS.search(message):
            self.http_status = int(status[1])
            self.error = http_error(self.http_status)
        elif isinstance(exception, smtplib.SMTPResponseException):
            code = f"smtp {exception.smtp_code}"
            self.error = Permanent(code) if exception.smtp_code >= 500 else Passing(code)
        elif isinstance(exception, OSError):
            self.error = network_error(exception)


def needs_e164(url: str) -> bool:
    """Whether the URL's service sends to phones, and needs each number with its calling code."""
    scheme = url.partition("://")[0].lower()
    services: Any = apprise.plugins.N_MGR
    if scheme in NATIONAL_NUMBER_SCHEMES or scheme not in services:
        return False
    return not PHONE_TOKENS.isdisjoint(services[scheme].template_tokens)


def instantiate(url: str) -> Any:
    """A new plugin for a URL that has its address filled in, or None if Apprise cannot use the URL."""
    # With a service time-out, Apprise would send from a thread pool that one hanging channel could fill.
    asset = apprise.AppriseAsset(service_timeout=0, http_redirects=False)
    with quiet_logs():
        return apprise.Apprise.instantiate(url, asset=asset)


def has_no_recipient(plugin: Any) -> bool:
    """Whether the plugin dropped its address as invalid. Twilio's would text the sender instead, and report success."""
    takes_recipients = not (PHONE_TOKENS | EMAIL_TOKENS).isdisjoint(plugin.template_tokens)
    return takes_recipients and hasattr(plugin, "targets") and not plugin.targets


def send(plugin: Any, title: str, text: str, *, read_timeout_s: float) -> None:
    """Make one attempt, in the calling thread. The plugin must not be shared with another thread."""
    plugin.optional = False  # or its failure would be reported as a success
    plugin.retry = 0  # the outbox retries, and records each attempt
    # The URL's `rto` may shorten the wait. Apprise's default of 4 s would take a slow gateway for a failed one.
    requested_s = vars(plugin).get("socket_read_timeout", read_timeout_s)
    plugin.socket_read_timeout = min(requested_s, read_timeout_s)
    # Mail uses the connect time-out for reading too, and its default is longer than our deadline allows.
    plugin.socket_connect_timeout = min(plugin.socket_connect_timeout, read_timeout_s)

    failure = _notify(plugin, title, text)
    if failure and failure.http_status in REPEATING_REDIRECTS:
        plugin.redirects = True
        failure = _notify(plugin, title, text)
    if failure:
        raise failure.error


def _notify(plugin: Any, title: str, text: str) -> FailureRecorder | None:
    """Returns the record of the failure, or None on success."""
    recorder = FailureRecorder()
    # A logger made directly has no parent, so what the plugin logs, addresses included, reaches only the recorder.
    plugin.logger = logging.Logger("apprise plugin", logging.WARNING)
    plugin.logger.addHandler(recorder)
    is_incident = not INCIDENT_SCHEMES.isdisjoint(plugin.schemas())
    notify_type = apprise.NotifyType.FAILURE if is_incident else apprise.NotifyType.INFO
    with quiet_logs():
        result = apprise.Apprise(plugin).notify(
            text,
            title,
            notify_type=notify_type,
            body_format=apprise.NotifyFormat.TEXT,
            log_level=logging.CRITICAL,  # keeps the warnings out of the result too
        )
    return None if result else recorder
