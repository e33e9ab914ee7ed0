import io
import zipfile
from datetime import timedelta
from unittest.mock import Mock

import polars as pl
import pytest
from centre import ADMIN, detect, later, load, resident, staff, stored
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.utils import timezone
from polars.testing import assert_frame_equal
from rows import refusal, table

import dolbom
from dolbom.service import accounts
from dolbom.service.access import NotFound
from dolbom.service.models import Audit, Record, Resident
from dolbom.service.night import retention
from dolbom.service.registry import consent, exporting, importing, residents, staffing, staging
from dolbom.tables import collecting_notes

FILES = {
    "people": "people.xlsx",
    **{
        it: f"{it}.csv"
        for it in ["places", "visits", "cases", "flows", "programmes", "questions", "enrolments", "zones"]
    },
    "fixes": "fixes",
    "events": "events",
}
FIX = "person time lat lon\np1 2025-01-01T10:00 37.5 127"


def test_the_migrations_are_those_of_the_models():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_a_centres_files_come_back_whole_and_a_second_import_changes_nothing(shared):
    files = {name: shared / "centre" / file for name, file in FILES.items()}
    assert all(it.changed for it in importing.load(ADMIN, files, basis="a notifiable disease"))
    entries = Audit.objects.count()
    assert not any(it.changed or it.removed for it in importing.load(ADMIN, files, basis="a notifiable disease"))
    assert Audit.objects.count() == entries
    for name, path in files.items():
        given = dolbom.read(path, name)
        assert_frame_equal(stored(name)[given.columns], given, check_row_order=False, check_dtypes=False)


def test_an_import_is_all_or_nothing_and_a_check_stores_nothing():
    load("people", "person\np1")
    assert "p9" in refusal(load, "infections", "person status status_date\np1 확진 2025-01-01\np9 확진 2025-01-01")
    assert load("people", "person\np2", check=True).changed == 1
    assert (len(stored("infections")), len(stored("people"))) == (0, 1)


def test_a_file_with_fewer_columns_keeps_the_others():
    load("people", "person name age alone\np1 가나다 80 yes")
    load("people", "person age income\np1 81 30")
    assert stored("people")["name", "age", "alone", "income"].row(0) == ("가나다", 81, "yes", 30)


def test_ids_that_lost_their_zeros_are_not_new_residents():
    load("people", "person\n007")
    assert "7" in refusal(load, "people", "person\n7")


def test_a_persons_new_zones_replace_their_old_ones():
    load("people", "person\np1\np2")
    load("zones", "person lat lon radius_m\np1 37.5 127 900\np2 37.5 127 900")
    load("zones", "person lat lon radius_m\np1 37.5 127 200")
    assert sorted(stored("zones")["person", "radius_m"].rows()) == [("p1", 200), ("p2", 900)]


def test_a_log_needs_consent_or_a_statutory_basis_which_does_not_override_a_withdrawal():
    load("people", "person\np1")
    assert "no consent to location" in refusal(load, "fixes", FIX)
    load("fixes", FIX, basis="a notifiable disease")
    assert stored("consents")["kind", "state", "basis"].rows() == [("location", "statutory", "a notifiable disease")]
    consent.record(ADMIN, "p1", "location", "withdrawn")
    assert "no consent" in refusal(load, "fixes", FIX, basis="a notifiable disease")
    assert stored("fixes").is_empty()


def test_an_old_file_of_consents_does_not_undo_a_withdrawal():
    agreed = "대상자번호 동의항목 동의자 근거\np1 모두 본인 서면"
    load("people", "person\np1")
    load("consents", agreed)
    consent.record(ADMIN, "p1", "location", "withdrawn")
    load("consents", agreed)
    load("consents", "person kind basis date\np1 location form 2020-01-01")
    assert Resident.objects.values_list("health", "location").get() == ("given", "withdrawn")


def test_a_second_withdrawal_by_file_is_never_passed_over():
    withdrawal = "person kind state basis date\np1 location withdrawn _ {}"
    resident()
    assert [load("consents", withdrawal.format("_")).changed for _ in range(2)] == [1, 0]
    consent.record(ADMIN, "p1", "location", "given", basis="by phone")
    assert "Give the day" in refusal(load, "consents", withdrawal.format("_"))
    assert [load("consents", withdrawal.format(timezone.localdate())).changed for _ in range(2)] == [1, 0]
    assert Resident.objects.get().location == "withdrawn"


def test_a_file_with_a_withdrawal_and_then_consent_changes_nothing_the_second_time():
    load("people", "person\np1")
    history = "person kind state basis\np1 location withdrawn _\np1 location given form"
    assert [load("consents", history).changed for _ in range(2)] == [2, 0]
    assert Resident.objects.get().location == "given"


def test_replacing_removes_no_place_that_visits_still_name():
    visit = "person place start end\np1 {} 2025-01-01T10:00 2025-01-01T11:00"
    load("people", "person\np1")
    load("places", "place\nhall\nshop\npark")
    load("visits", visit.format("hall"))
    assert "hall: rows of visits" in refusal(load, "places", "place\nshop", replace=True)
    assert load("places", "place\nhall\nshop", replace=True).removed == 1
    importing.load(ADMIN, {"places": table("place\nshop"), "visits": table(visit.format("shop"))}, replace=True)
    assert stored("places")["place"].to_list() == ["shop"]


def many_visits(count, first=0):
    start = pl.datetime(2025, 1, 1) + pl.duration(minutes=pl.int_range(first, first + count))
    return pl.select(start=start, end=start + timedelta(hours=1), person=pl.lit("p1"), place=pl.lit("hall"))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one writer")
def test_a_large_import_is_many_short_writes_of_which_readers_see_all_or_none(monkeypatch):
    monkeypatch.setattr(staging, "MOST_RECORDS_AT_ONCE", 1000)

    def watch(execute, sql, values, many, context):
        if sql.startswith("BEGIN"):
            rows_written.append(0)
            seen.add(Record.objects.filter(table="visits").count())
        elif connection.in_atomic_block:
            rows_written[-1] += len(values) if many else 1
        return execute(sql, values, many, context)

    load("people", "person\np1")
    load("visits", many_visits(3000))
    rows_written, seen = [], set()
    with connection.execute_wrapper(watch):
        done = load("visits", many_visits(4000, 2000), replace=True)
    assert (done.changed, done.removed, seen) == (3000, 2000, {3000, 4000})
    assert max(rows_written) <= 1000
    assert stored("visits")["start"].dt.replace_time_zone(None).equals(many_visits(4000, 2000)["start"])


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one writer")
def test_a_large_import_that_is_killed_shows_nothing_and_is_taken_back(monkeypatch):
    load("people", "person\np1")
    load("visits", many_visits(2000))
    with monkeypatch.context() as killed:
        killed.setattr(staging, "_commit", Mock(side_effect=SystemExit))
        killed.setattr(staging, "_settle", Mock())
        with pytest.raises(SystemExit):
            load("visits", many_visits(3000, 1000), replace=True)
    before = many_visits(2000)["start"]
    assert stored("visits")["start"].dt.replace_time_zone(None).equals(before)
    retention.apply()
    assert stored("visits")["start"].dt.replace_time_zone(None).equals(before)
    assert Record.with_staged.filter(table="visits").count() == 2000


def test_a_large_import_that_fails_at_its_end_stores_nothing(monkeypatch):
    load("people", "person\np1")
    load("visits", many_visits(2000))
    monkeypatch.setattr(Audit.objects, "create", Mock(side_effect=DatabaseError))
    with pytest.raises(DatabaseError):
        load("visits", many_visits(3000, 5000), replace=True)
    monkeypatch.undo()
    assert len(stored("visits")) == 2000


@pytest.mark.parametrize("then", [retention.apply, lambda: consent.record(ADMIN, "p1", "location", "given", basis="x")])
def test_an_erasure_that_was_cut_short_is_finished_and_never_undone(monkeypatch, then):
    resident()
    load("fixes", f"person time lat lon\np1 {later(hours=-1).isoformat()} 37.5 127")
    with monkeypatch.context() as crash:
        crash.setattr(consent, "finish_erasing", lambda: None)
        consent.record(ADMIN, "p1", "location", "withdrawn")
    then()
    assert stored("fixes").is_empty()


def outing():
    post = resident()
    load("zones", "person lat lon radius_m\np1 37.5 127 200")
    post([{"lat": 37.51 + n / 1e4, "lon": 127, "time": later(minutes=-n).timestamp()} for n in (2, 1)])
    post({"sensor": "거실"})
    detect()
    assert len(stored("findings")) == 1


def test_withdrawal_erases_location_and_what_followed_from_it():
    outing()
    consent.record(ADMIN, "p1", "location", "withdrawn")
    assert [len(stored(name)) for name in ("fixes", "findings", "zones", "events")] == [0, 0, 0, 1]


def test_location_is_kept_for_a_year_at_most():
    outing()
    retention.apply(now=later(days=360))
    assert len(stored("fixes")) == 2
    retention.apply(now=later(days=365))
    assert [len(stored(name)) for name in ("fixes", "findings", "events")] == [0, 0, 1]


def test_one_person_is_exported_whole_and_erased_whole():
    outing()
    load("guardians", "person phone\np1 010-0000-0000")
    residents.log_contact(ADMIN, "p1", "call", "Gave the number 450101-2345678")
    archive = zipfile.ZipFile(io.BytesIO(exporting.dossier(ADMIN, "p1")))
    expected = {
        f"{it}.csv"
        for it in ["people", "fixes", "events", "zones", "findings", "guardians", "consents", "contacts", "audit"]
    }
    assert expected <= set(archive.namelist())
    assert b"2345678" not in archive.read("contacts.csv")
    residents.erase(ADMIN, "p1")
    left = [it.__name__ for it in apps.get_app_config("service").get_models() if it.objects.exists()]
    assert left == ["Audit", "Pulse"]  # a pulse says only when a table last changed


def test_the_audit_log_says_who_saw_whom_and_cannot_be_changed():
    load("people", "person nurse\np1 one\np2 _")
    stored("people", staff("one"))
    entry = stored("audit").filter(who="one")
    assert entry["person", "address", "action", "detail"].rows() == [("p1", "127.0.0.1", "export", "people")]
    for tamper in (lambda: Audit.objects.update(who="x"), Audit.objects.all().delete):
        with pytest.raises(DatabaseError):
            tamper()


def test_a_nurse_sees_their_own_and_a_colleagues_while_covering():
    one, _ = staff("one", name="간호일"), staff("two")
    load("people", "person nurse\np1 간호일\np2 two")
    assert stored("people", one)["person"].to_list() == ["p1"]
    with pytest.raises(NotFound):
        stored("fixes", one, person="p2")
    assert "not in your care" in refusal(load, "people", "person nurse\np2 one", one)
    today = timezone.localdate()
    staffing.add_cover(ADMIN, "two", "one", today + timedelta(1), today + timedelta(2))
    assert len(stored("people", one)) == 1
    staffing.add_cover(ADMIN, "two", "one", today, today)
    assert len(stored("people", one)) == 2


def test_an_officer_sees_cases_but_no_logs_and_an_analyst_no_names_or_places():
    outing()
    load("people", table("person name lat lon status memo\np1 가나다 37.5 127 확진 가나다댁\np2 라마바 _ _ _ _"))
    officer, analyst = staff("o", "officer"), staff("a", "analyst")
    assert stored("people", officer)["name"].to_list() == ["가나다"]
    for viewer, names in ((officer, ("fixes", "events", "findings")), (analyst, ("fixes", "zones", "guardians"))):
        for name in names:
            with pytest.raises(PermissionDenied):
                stored(name, viewer)
    seen = "".join(stored(name, analyst).select(pl.all().cast(str)).write_csv() for name in ("people", "findings"))
    assert not [it for it in ("가나다", "37.5", "p1") if it in seen]


def test_a_file_takes_no_nurse_away_by_a_blank_and_says_whose_it_changes():
    one, two = staff("one"), staff("two")
    load("people", "person nurse\np1 _\np2 one")
    for person in ("p1", "p2"):
        residents.save(ADMIN, person, {"nurse": "two"})
    with collecting_notes() as notes:
        load("people", "person nurse\np1 _\np2 one")
    assert [it.pk for it in (one.residents().get(), two.residents().get())] == ["p2", "p1"]
    assert "another nurse to 1 resident (p2)" in notes[0].in_words("en")
    assert residents.save(ADMIN, "p1", {"nurse": None}).carer is None


@pytest.mark.parametrize("change", [{"is_active": False}, {"role": "officer"}])
def test_residents_who_lose_their_nurse_are_told_of_and_go_to_her_new_account(change):
    staff("old", name="간호일")
    load("people", "person nurse\np1 간호일")
    with collecting_notes() as notes:
        accounts.change(ADMIN, "old", **change)
    assert "its 1 resident" in notes[0].in_words("en")
    assert staff("new", name="간호일").residents().count() == 1


def test_a_file_brings_no_fixes_from_a_pause():
    resident()
    consent.record(ADMIN, "p1", "location", "paused")
    during = later().isoformat()
    consent.record(ADMIN, "p1", "location", "given", basis="by phone")
    load("fixes", f"person time lat lon\np1 {later(hours=-1).isoformat()} 37.1 127\np1 {during} 37.2 127")
    assert stored("fixes")["lat"].to_list() == [37.1]


def test_a_refusal_does_not_tell_a_colleagues_resident_from_nobody():
    load("people", "person\np1")
    nurse, rows = staff("one"), "person time lat lon\n{} 2025-03-04T09:00 37.1 127"
    theirs, nobodys = (refusal(load, "fixes", rows.format(it), nurse) for it in ("p1", "p2"))
    assert theirs.replace("p1", "p2") == nobodys


def test_an_import_that_is_written_in_the_order_of_the_indexes_comes_back_whole(monkeypatch):
    monkeypatch.setattr(staging, "SORTED_BLOCK", 700)
    load("people", "person\np1")
    load("visits", many_visits(3000))
    load("visits", many_visits(3000, 1000), replace=True)
    assert stored("visits")["start"].dt.replace_time_zone(None).sort().equals(many_visits(3000, 1000)["start"])
