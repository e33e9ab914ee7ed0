import polars as pl
import pytest
from centre import later
from typer.testing import CliRunner

from dolbom.cli import app
from dolbom.service import accounts


def run(*words, code=0, typed=None):
    done = CliRunner().invoke(app, [*map(str, words), "--lang", "en"], input=typed, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done


def rows(*words, code=0):
    return pl.read_csv(run(*words, code=code).stdout.encode(), infer_schema=False)


def test_an_account_gets_a_link_and_a_new_link_ends_the_old():
    first, second = (
        run("user", *it).stdout.strip() for it in (["add", "Nurse1", "--role", "nurse"], ["invite", "nurse1"])
    )
    assert second.startswith("http://127.0.0.1:8000/welcome/")
    assert [bool(accounts.valid(it.split("/")[-1], "link")) for it in (first, second)] == [False, True]
    run("user", "change", "nurse1", "--role", "officer", "--disable")
    assert rows("user", "list")["username", "role", "is_active"].rows() == [("nurse1", "officer", "false")]
    assert "Use one of: admin" in run("user", "add", "x", "--role", "boss", code=2).stderr


def test_a_token_works_until_it_is_revoked():
    run("user", "add", "nurse1", "--role", "nurse")
    secret = run("user", "token", "nurse1", "--name", "laptop").stdout.strip()
    assert accounts.valid(secret, "api").name == "laptop"
    run("user", "revoke-token", rows("user", "list", "--tokens")["id"].item())
    assert accounts.valid(secret, "api") is None


def test_cover_and_duty_are_added_listed_and_removed():
    for name in "ab":
        run("user", "add", name, "--role", "nurse")
    day = str(later(days=2).date())
    assert rows("user", "cover", "a", "b", day, day).rows() == [("1", "a", "b", day, day)]
    assert rows("user", "duty", "b", day, day).rows() == [
        ("1", "b", f"{day}T00:00:00+09:00", f"{day}T23:59:59.999999+09:00")
    ]
    assert "LAST_DAY" in run("user", "cover", "a", "b", code=2).stderr
    assert [len(rows("user", it, "--remove", 1)) for it in ("cover", "duty")] == [0, 0]


@pytest.mark.parametrize(("answer", "state", "code"), [(200, "sent", 0), (500, "failed", 1)])
def test_a_channel_is_added_unseen_tested_with_no_server_and_removed(receiver, answer, state, code):
    receiver.answer = lambda: (answer, {})
    run("user", "add", "nurse1", "--role", "nurse", "--phone", "010-5550-3000")
    added = run("channel", "add", "texts", typed=receiver.channel.replace("://", "://user:hush@") + "\n")
    assert "hush" not in added.output
    assert rows("channel", "list").rows() == [("1", "texts", "true", "json", "phone")]
    assert rows("channel", "test", "--user", "nurse1", code=code)["state"].to_list() == [state]
    assert receiver.phones == ["01055503000"]
    run("channel", "remove", "texts")
    assert rows("channel", "list").is_empty()
