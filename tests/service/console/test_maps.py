import pytest
from centre import load
from django.template.loader import render_to_string
from django.test import Client

from dolbom.service.config import config
from dolbom.service.console import maps
from dolbom.tables import InputError

TILES = "https://tiles.example.org:8443/base/{z}/{x}/{y}.png?key=a"


def policy():
    return Client(HTTP_HOST="localhost").get("/sign-in")["Content-Security-Policy"]


def test_a_tile_server_widens_the_policy_by_its_host_alone_and_never_in_the_demo(setting):
    strict = policy()
    setting(tiles_url=TILES)
    assert policy() == strict.replace("data:", "data: https://tiles.example.org:8443")
    assert maps.ground()["tiles"] == TILES
    setting(demo=True)
    assert (policy(), maps.ground()["tiles"]) == (strict, "")


@pytest.mark.parametrize(
    "url", ["https://{s}.example.org/{z}/{x}/{y}", "https://a.example.org; b/{z}/{x}/{y}", "a.org"]
)
def test_a_tile_server_is_one_host(setting, url):
    setting(tiles_url=url)
    with pytest.raises(InputError, match="DOLBOM_TILES_URL"):
        config()


def test_the_ground_follows_the_places_and_their_names_stay_text():
    def drawn(**options):
        return render_to_string("console/map.html", {"ground": maps.ground(**options)})

    assert "37.5" not in drawn()
    load("places", "place name lat lon\nhall </script><b> 37.5 127")
    assert "37.5" in drawn()
    assert "<b>" not in drawn()
    assert "37.5" not in drawn(places=False)
