import logging
import os
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from gateways import FaultyMailServer, Gateway, Proxy, Response, Sns, Solapi, Twilio
from servers import eventually, free_port

from dolbom.service.alerts import channels
from dolbom.service.alerts.channels import Passing, Permanent
from dolbom.service.models import Channel, Guardian

PHONE = "01000000000"
ABROAD = "+12025550123"
LINK = "https://care.example.org/a/123456." + "x" * 43
ALERT = f"[가상구 보건소 돌봄] 가*다 님의 안전을 지금 확인해 주세요(03-04 05:06). 연락해 보신 뒤 알려 주세요. {LINK}"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Even if a proxy variable were ignored, no test could reach a real host."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        if host != "127.0.0.1":
            raise socket.gaierror("not loopback")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def solapi(setting):
    with Solapi() as gateway:
        setting(solapi_url=gateway.url)
        yield gateway


@pytest.fixture
def webhook():
    with Gateway() as gateway:
        yield gateway


@pytest.fixture
def start_proxy(monkeypatch):
    with ExitStack() as stack:

        def start(routes):
            proxy = stack.enter_context(Proxy(routes))
            for name, value in proxy.environment.items():
                monkeypatch.setenv(name, value)
            return proxy

        yield start


@pytest.fixture
def twilio(start_proxy):
    with Twilio() as gateway:
        start_proxy({Twilio.HOST: gateway})
        yield gateway


@pytest.fixture
def sns(start_proxy):
    with Sns() as gateway:
        start_proxy({Sns.HOST: gateway})
        yield gateway


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(channels, "READ_TIMEOUT_S", 0.5)


def send(url, address=PHONE, text="시험", **options):
    return channels.send(url, address, "돌봄", text, **options)


def failure(function, *args, **kwargs):
    """The type and the code of the error that the call raises."""
    with pytest.raises((Passing, Permanent)) as caught:
        function(*args, **kwargs)
    return caught.type, str(caught.value)


# Phone numbers


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("010-1234-5678", "01012345678"),
        ("02) 123-4567", "021234567"),
        ("010-1234-5678, 02-123-4567", "01012345678"),
        ("1012345678", "01012345678"),
        ("821012345678", "01012345678"),
        ("+82 10 1234 5678", "01012345678"),
        ("+82 (0)10-1234-5678", "01012345678"),
        ("0082-10-1234-5678", "01012345678"),
        ("０１０－１２３４－５６７８", "01012345678"),
        ("＋１ ２０２ ５５５ ０１２３", "+12025550123"),
        ("+1 (202) 555-0123", "+12025550123"),
        ("001 202 555 0123", "+12025550123"),
        ("001-1-202-555-0123", "+12025550123"),
        ("002-81-90-1234-5678", "+819012345678"),
        ("00700 44 7700 900123", "+447700900123"),
        ("00212 612 345678", "+212612345678"),
        ("+44 (0)7700 900123", "+447700900123"),
        ("+39 06 1234 5678", "+390612345678"),
        ("", None),
        ("없음", None),
        ("1234", None),
        ("+", None),
        ("000-9000-0001", "00090000001"),  # as in the demo
        ("+010-1234-5678", None),
    ],
)
def test_a_number_is_read_however_it_was_typed(typed, number):
    assert channels.address(Channel(url=Solapi.channel), Guardian(phone=typed)) == number


@pytest.mark.parametrize(
    ("placeholder", "phone", "filled"),
    [
        ("{phone}", PHONE, PHONE),
        ("{phone_international}", PHONE, "821000000000"),
        ("{phone_international}", ABROAD, "12025550123"),
    ],
)
def test_a_url_gets_the_number_in_the_form_that_it_asks_for(webhook, placeholder, phone, filled):
    url = f"json://127.0.0.1:{webhook.port}/{placeholder}"
    assert channels.is_valid(url)
    assert channels.needs(Channel(url=url)) == "phone"
    assert send(url, phone) is None
    assert [request.path for request in webhook.requests] == [f"/{filled}"]


@pytest.mark.parametrize("service", ["twilio", "sns"])
@pytest.mark.parametrize("placeholder", ["{phone}", "+{phone}", "+82{phone}", "{phone_international}"])
def test_twilio_and_sns_get_e164(request, service, placeholder):
    gateway = request.getfixturevalue(service)
    url = gateway.channel.replace("{phone}", placeholder)
    send(url, PHONE, ALERT)
    send(url, ABROAD, ALERT)
    assert gateway.phones == ["+821000000000", ABROAD]
    assert all(ALERT in text.text for text in gateway.texts)


@pytest.mark.parametrize(
    ("url", "host", "sent_as"),
    [
        ("vonage://key:secret@15005550006/{phone}", "rest.nexmo.com", "821000000000"),
        ("signal://signal.invalid/15005550006/{phone}", "signal.invalid", "821000000000"),
        ("smseagle://token@modem.invalid/{phone}", "modem.invalid", PHONE),
    ],
)
def test_other_gateways_get_the_calling_code_unless_they_send_from_a_local_sim(
    webhook, start_proxy, url, host, sent_as
):
    start_proxy({host: webhook})
    webhook.answer = Response(503)
    assert failure(send, url) == (Passing, "http 503")
    assert sent_as in webhook.requests[0].body.decode()


# Solapi


def test_solapi_accepts_a_signed_text_which_is_followed_to_delivery(solapi):
    solapi.outcomes[PHONE] = ["2000", "3000", "4000"]
    receipt = send(solapi.channel, text=ALERT)
    assert [channels.is_delivered(solapi.channel, receipt) for _ in range(3)] == [False, False, True]
    assert [(text.sender, text.phone, text.text) for text in solapi.texts] == [("020000000", PHONE, ALERT)]


@pytest.mark.parametrize(
    ("status", "error"),
    [
        ("2230", Passing),  # no balance
        ("2024", Passing),  # server error
        ("3042", Passing),  # out of coverage
        ("3043", Passing),  # phone off
        ("3999", Passing),  # an undocumented failure
        ("2062", Permanent),  # unregistered sender
        ("2254", Permanent),  # spam
        ("3032", Permanent),  # no such subscriber
    ],
)
def test_a_text_can_fail_after_it_was_accepted(solapi, status, error):
    solapi.outcomes[PHONE] = ["2000", status]
    receipt = send(solapi.channel)
    assert not channels.is_delivered(solapi.channel, receipt)
    assert failure(channels.is_delivered, solapi.channel, receipt) == (error, f"solapi {status}")


@pytest.mark.parametrize("status", ["2100", "5000", "TEST1000", None])
def test_a_status_that_is_neither_delivery_nor_failure_is_pending(solapi, status):
    solapi.outcomes[PHONE] = [status]
    assert channels.is_delivered(solapi.channel, send(solapi.channel)) is False


@pytest.mark.parametrize(
    ("status", "error"), [("1024", Passing), ("1030", Passing), ("1011", Permanent), ("1062", Permanent)]
)
def test_a_text_can_be_refused_in_an_answer_of_200(solapi, status, error):
    solapi.refusals[PHONE] = [status]
    assert failure(send, solapi.channel) == (error, f"solapi {status}")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Response(401, {"errorCode": "InvalidApiKey"}), (Permanent, "solapi InvalidApiKey")),
        (Response(401, "<html>"), (Permanent, "http 401")),
        (Response(400, {"errorCode": f"bad {PHONE}"}), (Permanent, "http 400")),
        (Response(400, {"errorCode": "NotEnoughBalance"}), (Passing, "solapi NotEnoughBalance")),
        (Response(429, {"errorCode": "TooManyRequests"}), (Passing, "solapi TooManyRequests")),
        (Response(403, {"errorCode": "RequestTimeTooSkewed"}), (Passing, "solapi RequestTimeTooSkewed")),
        (Response(503), (Passing, "http 503")),
        (Response(302, "", {"Location": "/login"}), (Passing, "http 302")),
        (Response(200, "<html>blocked</html>"), (Passing, "solapi unreadable")),
        (Response(200, []), (Passing, "solapi unreadable")),
        (Response(200, {"failedMessageList": [{}]}), (Passing, "solapi refused")),
        (Response(200, {"groupInfo": {"groupId": "G", "count": {"registeredFailed": 1}}}), (Passing, "solapi refused")),
        (Response(200, {"messageList": [{"messageId": "M", "statusCode": 2062}]}), (Permanent, "solapi 2062")),
    ],
)
def test_an_answer_that_is_not_an_acceptance_is_a_failure(solapi, answer, expected):
    solapi.answer = answer
    assert failure(send, solapi.channel) == expected
    assert len(solapi.requests) == 1


def test_a_wrong_secret_is_permanent(solapi):
    url = solapi.channel.replace("SECRET", "WRONG")
    assert failure(send, url) == (Permanent, "solapi SignatureDoesNotMatch")


def test_a_text_with_only_a_group_id_is_followed_by_that(solapi):
    solapi.answer = Response(200, {"groupInfo": {"groupId": "G1"}})
    receipt = send(solapi.channel)
    solapi.answer = Response(200, {"messageList": {"M1": {"statusCode": "4000"}}})
    assert channels.is_delivered(solapi.channel, receipt)
    assert solapi.requests[-1].query == {"groupId": "G1"}


def test_a_text_that_is_accepted_without_an_id_has_no_receipt(solapi):
    solapi.answer = Response(200, {"groupInfo": {"count": {"registeredSuccess": 1}}})
    assert send(solapi.channel) is None


@pytest.mark.parametrize(
    "answer",
    [
        Response(403, {"errorCode": "InvalidAPIKey"}),
        Response(429),
        Response(500),
        Response(200, "<html>"),
        Response(200, {"messageList": {}}),
        Response(200, {"messageList": {"another": {"statusCode": "4000"}}}),
        Response(200, {"messageList": {"another": {"statusCode": "3043"}}}),
    ],
)
def test_failing_to_learn_the_status_is_not_a_failure_of_the_text(solapi, answer):
    receipt = send(solapi.channel)
    solapi.answer = answer
    assert channels.is_delivered(solapi.channel, receipt) is False


def test_requests_are_signed_with_the_time_that_is_given(solapi):
    solapi.clock_offset = timedelta(days=3)
    now = datetime.now(UTC) + solapi.clock_offset
    receipt = send(solapi.channel, now=now)
    assert channels.is_delivered(solapi.channel, receipt, now=now)
    assert len(solapi.requests) == 2


def test_a_request_with_a_skewed_time_is_repeated_with_solapis_time(solapi):
    solapi.clock_offset = timedelta(days=-3)
    receipt = send(solapi.channel)
    assert channels.is_delivered(solapi.channel, receipt)
    assert len(solapi.requests) == 4
    assert solapi.phones == [PHONE]


def test_a_skewed_request_is_repeated_only_once(solapi):
    solapi.answer = Response(403, {"errorCode": "RequestTimeTooSkewed"}, {"Date": "Mon, 03 Mar 2025 00:00:00 GMT"})
    assert failure(send, solapi.channel) == (Passing, "solapi RequestTimeTooSkewed")
    assert len(solapi.requests) == 2


@pytest.mark.parametrize(
    ("phone", "country", "number"),
    [(ABROAD, "1", "2025550123"), ("+819012345678", "81", "9012345678"), ("+85251234567", "852", "51234567")],
)
def test_a_foreign_number_is_sent_with_its_country_apart(solapi, phone, country, number):
    send(solapi.channel, phone)
    (message,) = solapi.requests[0].json()["messages"]
    assert (message["country"], message["to"]) == (country, number)


def test_a_long_text_goes_abroad_in_short_parts_with_its_link_whole(solapi):
    receipt = send(solapi.channel, ABROAD, ALERT)
    parts = [text.text for text in solapi.texts]
    assert " ".join(parts) == ALERT
    assert parts[-1].endswith(LINK)
    solapi.outcomes[ABROAD] = ["3000", "4000"]
    assert not channels.is_delivered(solapi.channel, receipt)
    assert channels.is_delivered(solapi.channel, receipt)


@pytest.mark.parametrize(("text", "lengths"), [("가" * 1000, [1000]), ("a" + "가" * 1000, [1000, 1])], ids=len)
def test_a_korean_text_is_split_only_beyond_2000_bytes(solapi, text, lengths):
    send(solapi.channel, text=text)
    assert [len(part.text) for part in solapi.texts] == lengths


def test_a_character_that_carriers_lack_does_not_stop_the_text(solapi):
    send(solapi.channel, text="똠*ễ 님\x07\n확인")
    assert solapi.texts[0].text == "?*? 님?\n확인"


def test_a_netrc_file_does_not_replace_the_signature(solapi, monkeypatch, file):
    monkeypatch.setenv("NETRC", str(file("default login someone password other", "netrc")))
    send(solapi.channel)
    assert solapi.phones == [PHONE]


def test_the_demo_never_contacts_solapi(solapi, setting):
    setting(demo=True)
    assert failure(send, solapi.channel) == (Permanent, "demo")
    assert not channels.is_delivered(solapi.channel, "groupId=G")
    assert solapi.requests == []


@pytest.mark.parametrize("url", ["solapi://KEY@020000000", "solapi://열쇠:SECRET@020000000", "nothing://{phone}", ""])
def test_an_unusable_url_is_permanent(url):
    assert not channels.is_valid(url)
    assert failure(send, url) == (Permanent, "url")


# Apprise


@pytest.mark.parametrize(
    ("status", "error"),
    [
        *((status, Permanent) for status in (400, 401, 403, 404)),
        *((status, Passing) for status in (402, 408, 429, 500, 503)),
    ],
)
def test_the_http_status_says_whether_to_try_again(webhook, status, error):
    webhook.answer = Response(status)
    assert failure(send, webhook.channel) == (error, f"http {status}")


def test_the_status_is_learnt_while_apprises_log_is_off(webhook, monkeypatch):
    monkeypatch.setattr(logging.getLogger("apprise"), "disabled", True)
    webhook.answer = Response(401)
    assert failure(send, webhook.channel) == (Permanent, "http 401")


def test_simultaneous_sends_each_get_their_own_status_and_none_waits_for_another():
    statuses = range(500, 540)  # more than the threads in Apprise's own pool

    class EchoStatus(Gateway):
        def act_on(self, request):
            return Response(int(request.path.strip("/")))

    with EchoStatus() as gateway, ThreadPoolExecutor(len(statuses)) as pool:
        channels.prepare(gateway.channel)
        gateway.hang()
        futures = [pool.submit(failure, send, gateway.channel, str(status)) for status in statuses]
        eventually(lambda: len(gateway.requests) == len(statuses))
        gateway.resume()
        assert [future.result() for future in futures] == [(Passing, f"http {status}") for status in statuses]


def test_a_url_cannot_hide_a_failure_or_add_retries(webhook):
    webhook.answer = Response(500)
    assert failure(send, f"{webhook.channel}?optional=yes&retry=3") == (Passing, "http 500")
    assert len(webhook.requests) == 1


class Redirecting(Gateway):
    status = None

    def act_on(self, request):
        if request.path == "/moved":
            return Response(200)
        return Response(self.status, "", {"Location": "/moved"})


def test_a_redirect_that_would_drop_the_text_is_a_failure():
    with Redirecting() as gateway:
        gateway.status = 302
        assert failure(send, gateway.channel) == (Passing, "http 302")
        assert send(f"{gateway.channel}?redirect=yes") is None


def test_a_redirect_that_keeps_the_text_is_followed():
    with Redirecting() as gateway:
        gateway.status = 308
        send(gateway.channel)
    assert [request.json()["message"] for request in gateway.requests if request.path == "/moved"] == ["시험"]


def test_wrong_credentials_at_twilio_are_permanent(twilio):
    assert failure(send, twilio.channel.replace(Twilio.TOKEN, "b" * 32)) == (Permanent, "twilio 20003")


def test_wrong_credentials_at_sns_are_permanent(sns):
    assert failure(send, sns.channel.replace(Sns.KEY_ID, "OTHERKEYID")) == (Permanent, "http 403")


@pytest.mark.parametrize(
    ("status", "code", "error"), [(400, 21211, Permanent), (429, 20429, Passing), (500, 20500, Passing)]
)
def test_twilios_own_code_says_whether_to_try_again(twilio, status, code, error):
    twilio.answer = Twilio.error(status, code)
    assert failure(send, twilio.channel) == (error, f"twilio {code}")


def test_twilio_does_not_text_the_sender_in_place_of_a_number_that_apprise_drops(twilio):
    assert failure(send, twilio.channel, "+29051234") == (Permanent, "address")
    assert twilio.requests == []


def test_a_mail_service_left_with_no_recipient_is_a_failure():
    url = "resend://key:centre@example.org/{email}"
    assert failure(send, url, "x..@한") == (Permanent, "address")


@pytest.mark.parametrize(("scheme", "host"), [("opsgenie", "api.opsgenie.com"), ("jira", "api.atlassian.com")])
def test_an_incident_service_is_really_sent_the_message(webhook, start_proxy, scheme, host):
    start_proxy({host: webhook})
    webhook.answer = Response(202, {"requestId": "1"})
    send(f"{scheme}://key", "")
    assert [request.json()["description"] for request in webhook.requests] == ["시험"]


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ({"AUTH": "535 wrong password"}, (Permanent, "smtp 535")),
        ({"greeting": "421 busy"}, (Passing, "smtp 421")),
        ({"RCPT": "550 no such mailbox"}, (Passing, "undelivered")),  # Apprise does not pass this reply on
    ],
)
def test_a_mail_servers_refusal_is_a_failure(replies, expected):
    with FaultyMailServer(**replies) as server:
        assert failure(send, server.channel, "name@example.org") == expected


def test_apprise_logs_no_address(twilio, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("apprise"), "disabled", False)
    caplog.set_level(logging.DEBUG, "apprise")
    send(twilio.channel)
    failure(send, twilio.channel, "+29051234")
    twilio.answer = Twilio.error(400, 21211)
    failure(send, twilio.channel)
    with FaultyMailServer(RCPT="550 no such mailbox") as server:
        failure(send, server.channel, "name@example.org")
    assert not re.search(r"1000000000|29051234|name@", caplog.text)


# Time-outs and proxies


def test_the_socket_timeouts_fit_in_the_deadline():
    assert channels.CONNECT_TIMEOUT_S + channels.READ_TIMEOUT_S < channels.DEADLINE_S


@pytest.mark.parametrize(("query", "read_s"), [("", 10), ("?rto=600", 10), ("?rto=2", 2)])
def test_a_url_can_shorten_the_wait_for_an_answer_but_not_lengthen_it(webhook, monkeypatch, query, read_s):
    timeouts = []
    set_timeout = socket.socket.settimeout

    def record(connection, seconds):
        if threading.current_thread() is threading.main_thread():
            timeouts.append(seconds)
        set_timeout(connection, seconds)

    monkeypatch.setattr(socket.socket, "settimeout", record)
    send(webhook.channel + query)
    assert timeouts[-1] == read_s


@pytest.mark.parametrize("service", ["solapi", "webhook"])
def test_a_gateway_that_hangs_times_out(request, service, short_timeout):
    gateway = request.getfixturevalue(service)
    gateway.hang()
    assert failure(send, gateway.channel) == (Passing, "timeout")


def test_a_status_that_never_comes_is_not_known_yet(solapi, monkeypatch):
    receipt = send(solapi.channel)
    monkeypatch.setattr(channels, "READ_TIMEOUT_S", 0.5)
    solapi.hang()
    assert channels.is_delivered(solapi.channel, receipt) is False


@pytest.mark.parametrize(("step", "code"), [("greeting", "timeout"), ("DATA", "undelivered")])
def test_a_mail_server_that_hangs_times_out(short_timeout, step, code):
    with FaultyMailServer(**{step: None}) as server:
        assert failure(send, server.channel, "name@example.org") == (Passing, code)


@pytest.mark.parametrize("url", [Solapi.channel, "json://127.0.0.1:PORT/{phone}"])
def test_a_refused_connection_can_pass(setting, url):
    port = str(free_port())
    setting(solapi_url=f"http://127.0.0.1:{port}")
    assert failure(send, url.replace("PORT", port)) == (Passing, "connection")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_solapi_is_reached_through_the_proxy(solapi, start_proxy, setting, scheme):
    proxy = start_proxy({Solapi.HOST: solapi})
    setting(solapi_url=f"{scheme}://{Solapi.HOST}")
    assert channels.is_delivered(solapi.channel, send(solapi.channel))
    assert proxy.hosts == [Solapi.HOST, Solapi.HOST]


@pytest.mark.parametrize("scheme", ["json", "jsons"])
def test_apprise_goes_through_the_proxy(webhook, start_proxy, scheme):
    proxy = start_proxy({"gateway.invalid": webhook})
    send(f"{scheme}://gateway.invalid/{{phone}}")
    assert proxy.hosts == ["gateway.invalid"]
    assert webhook.requests[0].path == f"/{PHONE}"


@pytest.mark.parametrize("service", ["solapi", "webhook"])
def test_a_host_in_no_proxy_is_reached_directly(request, service, start_proxy):
    gateway = request.getfixturevalue(service)
    proxy = start_proxy({"gateway.invalid": gateway})
    send(gateway.channel)
    assert proxy.hosts == []
    assert len(gateway.requests) == 1


@pytest.mark.parametrize("url", [Solapi.channel, "jsons://other.invalid/{phone}"])
def test_a_proxy_that_refuses_is_named_as_the_cause(webhook, start_proxy, setting, url):
    start_proxy({"gateway.invalid": webhook})
    setting(solapi_url="https://other.invalid")
    assert failure(send, url) == (Passing, "proxy")


def test_an_untrusted_certificate_is_named_as_the_cause(twilio, monkeypatch):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    assert failure(send, twilio.channel) == (Passing, "tls")
