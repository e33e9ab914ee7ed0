import polars as pl
from polars.testing import assert_frame_equal
from rows import noted, refusal

import dolbom
from dolbom.tables import TABLES, read_together
from dolbom.town import generate


def test_the_town_has_a_centres_tables_and_all_are_valid(town):
    absent = {"stays", "findings", "regions", "edits", "falls", "sensors", "false_alerts", "guardians", "consents"}
    assert set(town.tables) == set(TABLES) - absent
    tables, notes = noted(read_together, **town.tables)
    assert len(tables["people"]) == 2000
    assert not notes


def test_the_seed_decides_the_town_and_residents_scale_it():
    first, again, other = (generate(150, seed=seed) for seed in (1, 1, 2))
    for name, table in first.tables.items():
        assert_frame_equal(table, again.tables[name])
    assert len(first.tables["people"]) == 150
    assert not first.tables["people"].equals(other.tables["people"])


def test_homes_differ_and_one_follows_the_papers_recipe(town):
    homes = town.tables["events"].group_by("person").agg(pl.col("sensor").unique().sort(), a_day=pl.len() / 35)
    assert homes["sensor"].n_unique() >= 4
    assert 500 < homes.filter(pl.col("sensor").list.contains("보조침대"))["a_day"].item() < 700


def test_the_town_is_written_only_over_an_untouched_town(tmp_path):
    small = generate(100)
    small.write(tmp_path)
    small.write(tmp_path)
    assert len(dolbom.read(tmp_path / "people.csv", "people")) == 100
    (tmp_path / "people.csv").write_text("person\nreal\n")
    assert "Name a new folder" in refusal(small.write, tmp_path)
    assert (tmp_path / "people.csv").read_text() == "person\nreal\n"
