import json
import math
from xml.etree import ElementTree

import polars as pl
import pytest
import shapely
from polars.testing import assert_frame_equal
from rows import noted, refusal, seoul

import dolbom
from dolbom import geo

# A horseshoe, whose centroid is outside it.
RING = [[127, 37], [127.03, 37], [127.03, 37.03], [127.02, 37.03], [127.02, 37.005], [127.01, 37.005]]
RING += [[127.01, 37.03], [127.00000012345678, 37.03], [127, 37]]
AREA = {"type": "Polygon", "coordinates": [RING]}
SPOT = {"type": "Point", "coordinates": [127.5, 37.5]}
TRACKS = pl.DataFrame(
    {
        "person": ["007", "007", "007", '<b>김 & "이"]]>'],
        "time": [seoul(2024, 1, 5, 15, n, 0, 250_000 * n) for n in range(4)],
        "lat": [37.123456789012345, 37.2, 0.00001, -37.4],
        "lon": [127.1, 127.2, 127.3, -127.4],
        "track": [0, 0, 1, 0],
    }
)
STAYS = TRACKS.select("person", start="time", end="time", lat="lat", lon="lon", radius_m=12.5, fixes=3.0)
GPX = "{http://www.topografix.com/GPX/1/1}"


def collection(*pairs):
    members = [{"type": "Feature", "geometry": geometry, "properties": properties} for geometry, properties in pairs]
    return json.dumps({"type": "FeatureCollection", "features": members})


def zone(polygon):
    return f'person,polygon\nA,"POLYGON ((127 37, 128 37, 128 38, 127 37))"\nB,"{polygon}"\n'


@pytest.mark.parametrize(("table", "key"), [("zones", "person"), ("regions", "region"), ("places", "place")])
@pytest.mark.parametrize("geometry", [AREA, {"type": "MultiPolygon", "coordinates": [[RING]]}])
def test_a_polygon_gives_its_outline_a_point_inside_and_a_radius(file, table, key, geometry):
    text = collection((geometry, {key: "007", "lat": 1, "floor": 2}), (SPOT, {key: "008", "radius_m": 80}))
    area, spot = dolbom.read(file(text, "a.geojson"), table).rows(named=True)
    shape = shapely.from_wkt(area["polygon"])
    assert shapely.get_coordinates(shape).tolist() == RING
    assert shapely.contains_xy(shape, area["lon"], area["lat"])
    centre = geo.in_space(area["lat"], area["lon"])
    assert area["radius_m"] == pytest.approx(max(geo.distance_m(centre, geo.in_space(y, x)) for x, y in RING))
    assert (area[key], area["floor"]) == ("007", 2)
    assert (spot["lat"], spot["lon"], spot["radius_m"], spot["polygon"]) == (37.5, 127.5, 80, None)


@pytest.mark.parametrize("properties", [None, {"id": 1, "name": "공원"}, {"person": ""}])
def test_zones_that_name_nobody_are_everyones(file, properties):
    zones, notes = noted(dolbom.read, file(collection((AREA, properties)), "z.json"), "zones")
    assert zones["person"].to_list() == ["*"]
    assert "apply to everyone" in notes
    assert_frame_equal(dolbom.read(zones, "zones"), zones)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ((AREA, {}), "row 2, person: is blank"),
        ((SPOT, {"person": "B"}), "row 2, radius_m: is blank"),
        (({"type": "LineString", "coordinates": RING}, {"person": "B"}), 'row 2, polygon: "LINESTRING'),
        (({"type": "Point", "coordinates": [953900, 1952000]}, {"person": "B", "radius": 5}), "EPSG:5179"),
    ],
)
def test_a_feature_that_is_no_zone_is_refused_with_its_row(file, second, said):
    message = refusal(dolbom.read, file(collection((AREA, {"person": "A"}), second), "z.geojson"), "zones")
    assert said in message
    assert len(message.splitlines()) == 1


@pytest.mark.parametrize(
    ("polygon", "said"),
    [
        ("the park", "not a polygon"),
        ("POINT (127 37)", "not a polygon"),
        ("POLYGON ((127 37, 128 37, 128 38))", "closed area"),
        ("POLYGON EMPTY", "not a polygon"),
        ("POLYGON ((127 37, 128 37", "not a polygon"),
        ("POLYGON ((127 37, 128 37, 129 37, 127 37))", "not a polygon"),
        ("POLYGON ((127 37, 128 37, nan nan, 127 37))", "not a polygon"),
        ("POLYGON ((37 127, 37 128, 38 128, 37 127))", "longitude first"),
        ("POLYGON ((951201 1951234, 951301 1951234, 951301 1951334, 951201 1951234))", "EPSG:5179"),
        ("800101-1234567", '"******-*******" is not a polygon'),
    ],
)
def test_a_cell_that_is_no_polygon_in_degrees_is_refused(file, polygon, said):
    message = refusal(dolbom.read, file(zone(polygon), "z.csv"), "zones")
    assert message.startswith("z.csv, row 3, polygon: ")
    assert said in message
    assert len(message.splitlines()) == 1


def test_an_outline_that_crosses_itself_keeps_both_halves(file):
    zones, notes = noted(dolbom.read, file(zone("POLYGON ((127 37, 128 38, 128 37, 127 38, 127 37))")), "zones")
    shape = shapely.from_wkt(zones["polygon"][1])
    assert shape.is_valid
    assert shape.area == 0.5
    assert "row 3, polygon: mended 1 polygon" in notes


def test_digits_that_look_like_a_registration_number_stay_in_a_polygon(file):
    polygon = "POLYGON ((127.8001011234567 37, 128 37.8001011234567, 128 38, 127.8001011234567 37))"
    assert dolbom.read(file(zone(polygon)), "zones")["polygon"][1] == polygon


def test_a_position_given_beside_a_polygon_is_kept(file):
    text = 'region,lat,lon,polygon\n중구,37.1,127.9,"POLYGON ((127 37, 128 37, 128 38, 127 37))"\n'
    assert dolbom.read(file(text), "regions").drop("polygon").rows() == [("중구", 37.1, 127.9)]


def test_a_long_border_survives_a_csv(file, tmp_path):
    ring = [[round(127 + math.cos(n / 3200), 6), round(37 + math.sin(n / 3200), 6)] for n in [*range(20_000), 0]]
    text = collection(({"type": "Polygon", "coordinates": [ring]}, {"SIG_KOR_NM": "중구"}))
    regions = dolbom.read(file(text, "r.geojson"), "regions")
    dolbom.write(regions, tmp_path / "r.csv")
    assert_frame_equal(dolbom.read(tmp_path / "r.csv", "regions"), regions)


@pytest.mark.parametrize("suffix", [".gpx", ".geojson"])
@pytest.mark.parametrize("table", [TRACKS, TRACKS.head(1), TRACKS.drop("track")])
def test_tracks_and_fixes_read_back_the_same(tmp_path, suffix, table):
    dolbom.write(table, tmp_path / f"t{suffix}")
    assert_frame_equal(dolbom.read(tmp_path / f"t{suffix}", "fixes"), table, check_exact=True)


def test_each_person_and_track_is_one_track(tmp_path):
    for name in ("t.gpx", "t.geojson"):
        dolbom.write(TRACKS[[0, 3, 2, 1]], tmp_path / name)
    tracks = ElementTree.parse(tmp_path / "t.gpx").findall(f"{GPX}trk")
    points = [[point.get("lat") for point in track.iter(f"{GPX}trkpt")] for track in tracks]
    assert points == [[repr(TRACKS["lat"][0]), "37.2"], ["0.00001"], ["-37.4"]]
    members = json.loads((tmp_path / "t.geojson").read_bytes())["features"]
    assert [member["geometry"]["type"] for member in members] == ["LineString", "Point", "Point"]


def test_any_other_table_with_positions_becomes_points(tmp_path):
    dolbom.write(STAYS, tmp_path / "s.geojson")
    assert_frame_equal(dolbom.read(tmp_path / "s.geojson", "stays"), STAYS)
    dolbom.write(STAYS.with_columns(pl.lit("a\x00<i>").alias("메모 <1>")), tmp_path / "s.gpx")
    last = ElementTree.parse(tmp_path / "s.gpx").findall(f"{GPX}wpt")[3]
    columns = {column.get("name"): column.text for column in last.find(f"{GPX}extensions")}
    assert last.findtext(f"{GPX}name") == columns["person"] == STAYS["person"][3]
    assert (columns["start"], columns["메모 <1>"]) == ("2024-01-05T15:03:00.750+09:00", "a<i>")


def test_a_row_with_no_position_is_counted_or_has_no_geometry(tmp_path):
    places = pl.DataFrame({"place": ["a", "b"], "lat": [37.5, None], "lon": [127.0, None]})
    assert "left out 1 row with no position" in noted(dolbom.write, places, tmp_path / "p.gpx")[1]
    dolbom.write(places, tmp_path / "p.geojson")
    assert_frame_equal(dolbom.read(tmp_path / "p.geojson", "places"), places)


@pytest.mark.parametrize("name", ["t.gpx", "t.geojson"])
def test_a_table_with_no_positions_is_not_written(tmp_path, name):
    assert "needs lat and lon" in refusal(dolbom.write, TRACKS.drop("lat"), tmp_path / name)
    assert not list(tmp_path.iterdir())
