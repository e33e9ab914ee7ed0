"""The two ways in which sending fails, and which of them an HTTP status or a network error is.

An error's text is stored and shown to staff. It is a short code, and never holds an address or a secret.
"""

from http import HTTPStatus

# Client errors that can clear with no change to the request.
RETRYABLE_CLIENT_ERRORS = {
    HTTPStatus.PAYMENT_REQUIRED,
    HTTPStatus.PROXY_AUTHENTICATION_REQUIRED,
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.CONFLICT,
    HTTPStatus.LOCKED,
    HTTPStatus.TOO_EARLY,
    HTTPStatus.TOO_MANY_REQUESTS,
}


class Passing(Exception):
    """The message was not sent, or may not have been. Sending it again may work."""


class Permanent(Exception):
    """The message was not sent, and sending it again would fail in the same way."""


def http_error(status: int, code: str | None = None) -> Passing | Permanent:
    """The error for an HTTP status. `code` is the service's own name for it, if it gave one."""
    code = code or f"http {status}"
    if 400 <= status < 500 and status not in RETRYABLE_CLIENT_ERRORS:
        return Permanent(code)
    return Passing(code)


def network_error(error: OSError) -> Passing:
    """The error for a request that got no answer. The exception's own text may quote the URL, so it is left out."""
    import requests

    if isinstance(error, requests.exceptions.ProxyError):
        return Passing("proxy")
    if isinstance(error, requests.exceptions.SSLError):
        return Passing("tls")
    # smtplib reports a time-out as a disconnection, with the TimeoutError as its context.
    if isinstance(error, requests.Timeout | TimeoutError) or isinstance(error.__context__, TimeoutError):
        return Passing("timeout")
    return Passing("connection")
