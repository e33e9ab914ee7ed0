"""Stand-ins on loopback for the services that carry messages, written from each service's documentation.

Each is a context manager. Twilio's and SNS's hosts are fixed in Apprise, so they are reached through `Proxy`.
"""

import base64
import hashlib
import hmac
import json
import re
import socketserver
import ssl
import tempfile
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

E164 = re.compile(r"\+[1-9][0-9]{6,14}")


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)

    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    status: int
    body: object = ""  # a string is sent as it is, and anything else as JSON
    headers: dict = field(default_factory=dict)


@dataclass
class Text:
    """A text that a gateway has accepted. Only Solapi fills in the last three fields."""

    phone: str
    text: str
    sender: str = ""
    message_id: str = ""
    group_id: str = ""
    status: str = ""


class LoopbackServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.port = self.server_address[1]
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class HttpHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.write_response(self.server.respond(self.read_request()))

    def do_POST(self):
        self.do_GET()

    def read_request(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)

    def write_response(self, response):
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        with suppress(OSError):  # the client may have stopped waiting
            self.send_response_only(response.status)
            self.send_header("Content-Length", str(len(body.encode())))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Gateway(LoopbackServer):
    """A webhook that accepts every request, and the base of the other HTTP stand-ins.

    `requests` has every request, and `texts` every text that was accepted.
    `answer = Response(503)` answers every request so, and accepts nothing, until it is set back to None.
    After `hang()`, requests are still acted on, but their answers are held back until `resume()`.
    """

    def __init__(self):
        self.requests = []
        self.texts = []
        self.answer = None
        self._lock = threading.Lock()
        self._answering = threading.Event()
        self._answering.set()
        super().__init__(HttpHandler)
        self.url = f"http://127.0.0.1:{self.port}"

    def __exit__(self, *_):
        self.resume()
        super().__exit__()

    @property
    def channel(self):
        return f"json://127.0.0.1:{self.port}/{{phone}}"

    @property
    def phones(self):
        return [text.phone for text in self.texts]

    def hang(self):
        self._answering.clear()

    def resume(self):
        self._answering.set()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            response = self.answer or self.act_on(request)
        self._answering.wait()
        return response

    def act_on(self, request):
        return Response(200, {})


class Solapi(Gateway):
    """Set DOLBOM_SOLAPI_URL to `url`, and add `channel`. Numbers are written 01012345678, or +12025550123 if foreign.

    `outcomes[phone] = ["2000", "3032"]`: each look-up of an unfinished text to that number takes the next status code.
    The last code repeats, and a number with no outcomes gets 4000, delivered.
    `refusals[phone] = ["1030"]`: each send to that number is refused with the next code, until none is left.
    `clock_offset` is how far Solapi's clock is ahead of this computer's.
    """

    HOST = "api.solapi.com"
    KEY = "KEY"
    SECRET = "SECRET"
    SENDER = "020000000"
    ALLOWED_SKEW = timedelta(minutes=15)
    UNFINISHED = ("2000", "2100", "3000")
    channel = f"solapi://{KEY}:{SECRET}@02-000-0000"

    def __init__(self):
        self.outcomes = {}
        self.refusals = {}
        self.clock_offset = timedelta(0)
        self._used_signatures = set()
        super().__init__()

    def act_on(self, request):
        now = datetime.now(UTC) + self.clock_offset
        if error := self._authentication_error(request, now):
            response = Response(403, {"errorCode": error, "errorMessage": "인증 실패"})
        elif (request.method, request.path) == ("POST", "/messages/v4/send-many/detail"):
            response = self._send(request.json())
        elif (request.method, request.path) == ("GET", "/messages/v4/list"):
            response = self._list(request.query)
        else:
            response = Response(404, {"errorCode": "NotFound"})
        response.headers["Date"] = format_datetime(now, usegmt=True)
        return response

    def _authentication_error(self, request, now):
        method, _, rest = request.headers.get("Authorization", "").partition(" ")
        fields = {name.lower(): value for name, value in re.findall(r"(\w+)=([^,]+)", rest)}
        if method != "HMAC-SHA256" or fields.get("apikey") != self.KEY:
            return "InvalidAPIKey"
        expected = hmac.new(self.SECRET.encode(), (fields["date"] + fields["salt"]).encode(), hashlib.sha256)
        if fields["signature"] != expected.hexdigest() or not 12 <= len(fields["salt"]) <= 64:
            return "SignatureDoesNotMatch"
        if abs(datetime.fromisoformat(fields["date"]) - now) > self.ALLOWED_SKEW:
            return "RequestTimeTooSkewed"
        if fields["signature"] in self._used_signatures:
            return "DuplicatedSignature"
        self._used_signatures.add(fields["signature"])
        return None

    def _send(self, payload):
        group_id = f"G4V{uuid.uuid4().hex}"
        accepted = []
        failed = []
        for message in payload["messages"]:
            country = message.get("country", "82")
            phone = message["to"] if country == "82" else f"+{country}{message['to']}"
            is_repeat = any(text.phone == phone for text in accepted)
            if is_repeat and not payload.get("allowDuplicates"):
                refusal = "1026"
            elif self.refusals.get(phone):
                refusal = self.refusals[phone].pop(0)
            else:
                refusal = self._validation_error(message, country)
            message_id = f"M4V{uuid.uuid4().hex}"
            if refusal:
                failed.append({"messageId": message_id, "to": message["to"], "statusCode": refusal})
            else:
                accepted.append(Text(phone, message["text"], message["from"], message_id, group_id, "2000"))
        self.texts.extend(accepted)

        count = {"total": len(payload["messages"]), "registeredSuccess": len(accepted), "registeredFailed": len(failed)}
        answer = {"groupInfo": {"groupId": group_id, "count": count}, "failedMessageList": failed}
        if payload.get("showMessageList"):
            answer["messageList"] = [{"messageId": text.message_id, "statusCode": text.status} for text in accepted]
        return Response(200, answer)

    def _validation_error(self, message, country):
        text = message["text"]
        takes_long_text = country == "82" and message.get("autoTypeDetect")
        if not text:
            return "1010"
        if not re.fullmatch(r"[0-9]+", message["to"]):
            return "1011"
        if message["from"] != self.SENDER:
            return "1062"
        if not text.replace("\n", "").isprintable():
            return "1028"
        if any(len(character.encode("euc_kr", "ignore")) not in (1, 2) for character in text):
            return "1029"
        if len(text.encode("euc_kr")) > (2000 if takes_long_text else 90):
            return "1031"
        return None

    def _list(self, query):
        listed = {}
        for text in self.texts:
            ids = {"messageId": text.message_id, "groupId": text.group_id}
            if any(query.get(name, value) != value for name, value in ids.items()):
                continue
            if text.status in self.UNFINISHED:
                codes = self.outcomes.get(text.phone) or ["4000"]
                text.status = codes.pop(0) if len(codes) > 1 else codes[0]
            listed[text.message_id] = ids | {"statusCode": text.status}
        return Response(200, {"startKey": None, "limit": 20, "messageList": listed})


class Twilio(Gateway):
    """Twilio's Messages resource."""

    HOST = "api.twilio.com"
    SID = "AC" + "0" * 32
    TOKEN = "a" * 32
    channel = f"twilio://{SID}:{TOKEN}@15005550006/{{phone}}"

    @staticmethod
    def error(status, code):
        return Response(status, {"code": code, "message": "The request was refused", "status": status})

    def act_on(self, request):
        credentials = base64.b64encode(f"{self.SID}:{self.TOKEN}".encode()).decode()
        if request.headers.get("Authorization") != f"Basic {credentials}":
            return self.error(401, 20003)
        if request.path != f"/2010-04-01/Accounts/{self.SID}/Messages.json":
            return self.error(404, 20404)
        form = request.form()
        if not E164.fullmatch(form["To"]):
            return self.error(400, 21211)
        self.texts.append(Text(form["To"], form["Body"], form["From"]))
        return Response(201, {"sid": f"SM{uuid.uuid4().hex}", "status": "queued"})


class Sns(Gateway):
    """Amazon SNS's Publish to a phone number. It checks the access key's id, but not the signature."""

    HOST = "sns.ap-northeast-1.amazonaws.com"
    KEY_ID = "EXAMPLEKEYID"
    channel = f"sns://{KEY_ID}/examplesecret/ap-northeast-1/{{phone}}"

    @staticmethod
    def error(status, code):
        return Response(status, f"<ErrorResponse><Error><Type>Sender</Type><Code>{code}</Code></Error></ErrorResponse>")

    def act_on(self, request):
        if f"Credential={self.KEY_ID}/" not in request.headers.get("Authorization", ""):
            return self.error(403, "InvalidClientTokenId")
        form = request.form()
        if form["Action"] != "Publish" or not E164.fullmatch(form["PhoneNumber"]):
            return self.error(400, "InvalidParameter")
        self.texts.append(Text(form["PhoneNumber"], form["Message"]))
        result = f"<PublishResult><MessageId>{uuid.uuid4()}</MessageId></PublishResult>"
        return Response(200, f"<PublishResponse>{result}</PublishResponse>")


class ProxyHandler(HttpHandler):
    def do_GET(self):
        request = self.read_request()
        gateway = self.server.route(urlsplit(self.path).hostname)
        self.write_response(gateway.respond(request) if gateway else Response(502))

    def do_CONNECT(self):
        gateway = self.server.route(self.path.rpartition(":")[0])
        if gateway is None:
            self.write_response(Response(502))
            return
        self.wfile.write(b"HTTP/1.0 200 Connection established\r\n\r\n")
        with suppress(OSError), self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            gateway.finish_request(tunnel, self.client_address)


class Proxy(LoopbackServer):
    """An HTTP and HTTPS proxy that hands each request to a stand-in: `Proxy({Twilio.HOST: twilio})`.

    It opens no connection of its own, and answers 502 for any other host. `hosts` has each host that was asked for.
    `environment` has the variables that make a process use it and trust its certificate.
    """

    def __init__(self, routes):
        self.routes = routes
        self.hosts = []
        self._folder = tempfile.TemporaryDirectory()
        certificate = Path(self._folder.name) / "certificate.pem"
        certificate.write_bytes(self_signed_certificate(routes))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate)
        super().__init__(ProxyHandler)

        url = f"http://127.0.0.1:{self.port}"
        variables = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
        lower_case = {name.lower(): value for name, value in variables.items()}  # an inherited one would win
        self.environment = variables | lower_case | {"REQUESTS_CA_BUNDLE": str(certificate)}

    def __exit__(self, *_):
        super().__exit__()
        self._folder.cleanup()

    def route(self, host):
        self.hosts.append(host)
        return self.routes.get(host)


def self_signed_certificate(hosts):
    """A private key and its certificate for the hosts, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "stand-in")])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host) for host in hosts]), critical=False)
    certificate = builder.sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    key_pem = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return key_pem + certificate.public_bytes(pem)


class SmtpHandler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            self.reply("greeting", "220 ready")
            for line in self.rfile:
                command = line[:4].decode().upper()
                if command == "EHLO":
                    self.reply(command, "250-hello\r\n250 AUTH PLAIN")
                elif command == "AUTH":
                    self.reply(command, "235 signed in")
                elif command == "DATA":
                    self.read_mail()
                    self.reply(command, "250 queued")
                else:
                    self.reply(command, "250 ok")

    def read_mail(self):
        self.wfile.write(b"354 go on\r\n")
        for line in self.rfile:
            if line == b".\r\n":
                return

    def reply(self, step, usual):
        reply = self.server.replies.get(step, usual)
        if reply is None:
            self.server.closing.wait()
        else:
            self.wfile.write(f"{reply}\r\n".encode())


class FaultyMailServer(LoopbackServer):
    """An SMTP server that gives its own reply at some steps: `FaultyMailServer(AUTH="535 no")`. None never replies."""

    def __init__(self, **replies):
        self.replies = replies
        super().__init__(SmtpHandler)
        self.channel = f"mailto://centre:secret@127.0.0.1:{self.port}?from=centre@example.org&to={{email}}"
