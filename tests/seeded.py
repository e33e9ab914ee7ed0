"""A centre with one of everything, all about one resident. Import it only where Django has been set up."""

from datetime import timedelta

from centre import ADMIN, later, load, staff
from django.core.files.base import ContentFile
from django.utils import timezone

from dolbom.service import accounts
from dolbom.service.access import Viewer
from dolbom.service.alerts import channels, links, setup, states
from dolbom.service.models import Alert, Brief, Guardian, Item, Notice, Outage, Record, Sensor, User
from dolbom.service.night import jobs
from dolbom.service.registry import devices, residents, staffing, uploads
from dolbom.service.writes import writing
from dolbom.tables import encoded
from dolbom.words import phrase

PERSON = "가동/7"
USERS = {"admin": "admin", "nurse": "nurse", "other": "nurse", "officer": "officer", "analyst": "analyst"}
# What would tell a stranger who the resident is; what only their carers may know; and what nobody is shown again.
IDENTITY = ("시험대상자", "5550-1111", "시험로7길", "37.4321")
CARE = ("시험보호자", "5550-2222", "55502222", "37.6543", "시험메모")
PASSWORD = "channel-password"


def seed(channel):
    """The ids by name: those that belong to the resident, and the rest. `channel` is the URL of a test's receiver."""
    viewers = {name: staff(name, role, phone=f"010-5550-300{n}") for n, (name, role) in enumerate(USERS.items())}
    staff("spare")
    now, today = timezone.now(), timezone.localdate()
    hour_ago = f"{later(hours=-1):%FT%T%z}"
    load(
        "people",
        f"""person name phone address lat lon age nurse status status_date
        {PERSON} 시험대상자 010-5550-1111 시험로7길 37.4321 127.1 81 nurse contact {today}
        p2 _ _ _ _ _ 70 other _ _""",
    )
    paired = devices.add(ADMIN, PERSON, agreed="the resident, in writing")
    load("guardians", f"person name phone\n{PERSON} 시험보호자 010-5550-2222")
    load("zones", f"person lat lon radius_m\n{PERSON} 37.6543 127.1 300")
    load("fixes", f"person time lat lon\n{PERSON} {hour_ago} 37.6543 127.1")
    load("events", f"person time sensor\n{PERSON} {hour_ago} door")
    load("places", "place name lat lon\nhall hall 37.5 127.0")
    load("visits", f"person place start\n{PERSON} hall {hour_ago}")
    load("programmes", "programme name\nmeals meals")
    load("enrolments", f"person programme\n{PERSON} meals")
    load("cases", f"region date cases\nnorth {today} 3")
    residents.log_contact(ADMIN, PERSON, "call", "시험메모")
    way = setup.add_channel(ADMIN, "texts", channel.replace("://", f"://user:{PASSWORD}@"))
    guardian = Guardian.objects.get()
    why = encoded(phrase("reason.never_visited", last=today, days=91, every=90))
    alert = Alert(person_id=PERSON, kind="sos", start=now, end=now, raised_at=now, score=1, reason=why, table="fixes")
    with writing():
        states.admit(alert, now)
    facts = {"key": "seed", "alert": alert, "urgency": 0, "created": now, "expires": later(hours=1)}
    (message := channels.letter(way, guardian, "01055502222", **facts)).save()
    section = {"name": "risk", "summary": None, "warning": None, "missing": ["places"]}
    problems = [dict.fromkeys(("ko", "en"), "a row is wrong")]
    brief = Brief.objects.create(on=today, ready=True, sections=[section | {"problems": problems}])
    for rank, kind in enumerate(("infection_risk", "visit_due")):
        action = encoded(phrase("action.visit_due"))
        Item.objects.create(
            brief=brief, rank=rank, person_id=PERSON, kind=kind, urgency="week", reason=why, action=action
        )
    facts = {"began": now.isoformat(), "since": "01-01 09:00", "count": 1}
    notice = Notice.objects.create(kind="mass_outage", opened=now, closed=now, facts=facts)
    Outage.objects.create(cause="mass", notice=notice, person_id=PERSON, device=paired.device, start=now, end=now)
    issued = {name: accounts.add_token(ADMIN, name) for name in viewers}
    theirs = {
        "person": PERSON,
        "guardian": guardian.pk,
        "zone": Record.objects.get(table="zones").pk,
        "visit": Record.objects.get(table="visits").pk,
        "device": paired.device.pk,
        "sensor": Sensor.objects.create(device=paired.device, name="button").pk,
        "snooze": residents.snooze(ADMIN, PERSON, "insomnia", today + timedelta(3)).pk,
        "alert": alert.pk,
    }
    rest = {
        "today": today,
        "now": hour_ago,
        "channel": way.pk,
        "notice": notice.pk,
        "user": User.objects.get(username="spare").pk,
        "channel_url": channel,
        "job": jobs.ask("brief", viewers["admin"].user).pk,
        "token": accounts.add_token(ADMIN, "spare").token.pk,
        "cover": staffing.add_cover(ADMIN, "nurse", "other", today + timedelta(5), today + timedelta(6)).pk,
        "duty": staffing.add_duty(ADMIN, "other", later(days=5), later(days=6)).pk,
        "ingest_secret": paired.path.rpartition("/")[2],
        "alert_link": links.path(message).rpartition("/")[2],
        "welcome_link": accounts.invite(ADMIN, "spare").rpartition("/")[2],
    }
    return theirs, rest | {"secrets": {name: it.secret for name, it in issued.items()}}


def upload():
    """The admin's. It is a folder, which each test begins without."""
    admin = Viewer.of(User.objects.get(username="admin"), "127.0.0.1")
    (dropped := uploads.receive(admin, [ContentFile(b"person\np3", "people.csv")])).save()
    return dropped.key
