import json

from centre import ADMIN, load
from django.utils import timezone

from dolbom.service import outbreak
from dolbom.service.registry import residents


def status_of(person):
    return {it["disease"]: it["status"] for it in outbreak.of_person(person)}


def test_a_persons_risk_follows_every_change_of_the_data():
    today = timezone.localdate()
    assert outbreak.of_person("p2") == []
    load("people", "person age\np1 70\np2 80\np3 60")
    assert outbreak.of_person("p2") == []
    load("infections", f"person status status_date disease\np1 infected {today} 홍역\np3 infected {today} influenza")
    assert status_of("p2") == {"influenza": "clear", "measles": "clear"}

    load("places", "place name type\nh Hall 경로당")
    load("visits", "person place\np1 h\np2 h")
    flu, measles = outbreak.of_person("p2")
    assert measles["status"] == "contact" and measles["chance"] > flu["chance"]
    assert json.loads(measles["reason"])["place"] == "Hall"
    assert outbreak.stored() is outbreak.stored()

    load("places", "place name\nh Centre")
    assert json.loads(outbreak.of_person("p2")[1]["reason"])["place"] == "Centre"
    residents.set_standing(ADMIN, "p3", "moved")
    assert status_of("p2") == {"measles": "contact"}
    residents.erase(ADMIN, "p2")
    assert outbreak.of_person("p2") == []
