"""Who is let in, and for how long."""

import asyncio
import os
import shutil
import time
from unittest import mock

import pytest

from perfkit.errors import PerfkitError
from perfkit.storage import Store, people
from perfkit.storage.backup import back_up
from perfkit.storage.database import transaction
from perfkit.web.server import resources
from perfkit.web.server.instance import Instance, SignIn
from perfkit.web.server.provider import claims_of
from perfkit.web.server.sessions import Refusal, Visitor
from tests.servers import ROOT
from tests.storage.samples import saved
from tests.web.server.people import AUTH, sessions_in, signed_in

ADA = "ada@example.org"


def rules(**changes):
    return SignIn.from_secrets({**AUTH, **changes}, "sign-in.toml")


@pytest.mark.parametrize(
    ("email", "claims", "refusal"),
    [
        ("x@lab.example.net", {"email_verified": "true"}, None),
        ("guest@example.com", {"email_verified": True}, None),
        ("other@example.com", {}, Refusal.NOT_ALLOWED),
        ("x@sub.example.org", {}, Refusal.NOT_ALLOWED),
        ("x@notexample.org", {}, Refusal.NOT_ALLOWED),
        ("x@example.org.example.com", {}, Refusal.NOT_ALLOWED),
        ("x@guest@example.com", {}, Refusal.NOT_ALLOWED),
        ("example.org", {}, Refusal.NOT_ALLOWED),
        ("\u212aim@example.org", {}, Refusal.NOT_ALLOWED),
        (ADA, {"email_verified": False}, Refusal.UNVERIFIED),
        (ADA, {"email_verified": "false"}, Refusal.UNVERIFIED),
        (ADA, {"is_logged_in": False}, Refusal.NOT_SIGNED_IN),
        (ADA, {"iat": None}, Refusal.EXPIRED),
        (None, {}, Refusal.NO_EMAIL),
    ],
)
def test_the_allow_list(tmp_path, email, claims, refusal):
    claims = signed_in(email, **claims)
    assert sessions_in(tmp_path, claims).visitor(claims).refusal == refusal
    assert len(people.current_names(tmp_path)) == (refusal is None)


def test_an_address_is_known_in_lower_case(tmp_path):
    claims = signed_in("Ada@EXAMPLE.org")
    assert sessions_in(tmp_path, claims).visitor(claims) == Visitor(ADA, None, ADA)


@pytest.mark.parametrize(("setting", "hours"), [({}, 12), ({"session_hours": 0.5}, 0.5)])
def test_a_sign_in_expires(tmp_path, setting, hours):
    young, old = signed_in(ADA, hours - 0.1), signed_in(ADA, hours + 0.1)
    sessions = sessions_in(tmp_path, young, old, rules=rules(**setting))
    assert (sessions.visitor(young).refusal, sessions.visitor(old).refusal) == (None, Refusal.EXPIRED)


def test_a_sign_out_outlasts_a_restart_and_a_restore(tmp_path):
    store, ended, live = tmp_path / "store", signed_in(ADA), signed_in(ADA)
    sessions = sessions_in(store, ended, live)
    back_up(store, tmp_path / "backup")
    sessions.end(ended)
    assert [sessions_in(store).visitor(one).refusal for one in (ended, live)] == [Refusal.SIGNED_OUT, None]
    assert sessions_in(tmp_path / "backup").visitor(ended).refusal is Refusal.SIGNED_OUT

    (file,) = (store / "sessions").iterdir()
    for days in (30, 32):
        os.utime(file, (time.time() - days * 86400,) * 2)
        sessions.sweep()
        assert file.exists() == (days == 30)


def test_a_sign_in_and_a_sign_out_that_cannot_be_written_still_hold(tmp_path):
    (tmp_path / "sessions").touch()
    claims = signed_in(ADA)
    sessions = sessions_in(tmp_path, claims)
    assert sessions.visitor(claims).refusal is None
    sessions.end(claims)
    assert sessions.visitor(claims).refusal is Refusal.SIGNED_OUT


def test_items_follow_the_person_and_not_the_address(tmp_path):
    store, renamed = Store(tmp_path), "lovelace@example.org"
    saved(store, user=ADA)  # as an earlier release left it
    ada, namesake, later = signed_in(ADA), signed_in(ADA, sub="newcomer"), signed_in(renamed, sub=ADA)
    sessions = sessions_in(tmp_path, ada, namesake)
    assert [sessions.visitor(one).owner for one in (ada, namesake)] == [ADA, f"{ADA} (2)"]

    sessions.begin(later)
    assert store.datasets()[0].owner == sessions.visitor(later).owner == renamed
    assert sessions.visitor(ada).refusal is Refusal.SIGNED_OUT
    elsewhere = signed_in(ADA, iss="another provider")
    sessions.begin(elsewhere)
    assert sessions.visitor(elsewhere).owner == f"{ADA} (3)"

    people.forget(tmp_path, [ADA], "admin")
    sessions.begin(namesake)
    assert sessions.visitor(namesake).owner == ADA


@pytest.mark.parametrize("release", ["release1", "release2"])
def test_every_item_of_an_earlier_release_is_still_its_owners(tmp_path, release):
    shutil.copytree(ROOT / "tests" / "migrations" / release / "store", tmp_path / "store")
    query = "SELECT id, owner FROM datasets UNION SELECT id, owner FROM analyses"
    with transaction(tmp_path / "store", write=True) as db:
        for table, owner in ("datasets", ADA), ("analyses", "bob@example.org"):
            db.execute(f"UPDATE {table} SET owner = ? WHERE rowid % 2", (owner,))
        before = dict(db.execute(query).fetchall())
    assert set(before.values()) >= {ADA, "bob@example.org"}
    sign_ins = [signed_in(owner, sub=owner[::-1]) for owner in (ADA, "bob@example.org")]
    sessions = sessions_in(tmp_path / "store", *sign_ins)
    assert [sessions.visitor(one).owner for one in sign_ins] == [one["email"] for one in sign_ins]
    with transaction(tmp_path / "store") as db:
        assert dict(db.execute(query).fetchall()) == before


def test_userinfo_about_somebody_else_is_refused():
    client = mock.AsyncMock()
    client.load_server_metadata.return_value = {"userinfo_endpoint": "somewhere"}
    client.userinfo.return_value = {"sub": "bob", "email": ADA, "email_verified": True}
    with pytest.raises(ValueError, match="another subject"):
        asyncio.run(claims_of(client, {"userinfo": {"sub": "ada"}}))


@pytest.mark.parametrize(
    "content",
    [ADA, f"\ufeff{ADA.upper()}\r\n", f"# bob@example.org\n {ADA}  # left", f'"x@y.z", "{ADA}",', f"Ada <{ADA}>"],
)
def test_the_deny_list_applies_at_once_to_one_person(tmp_path, content):
    file = tmp_path / "deny.txt"
    file.touch()
    ada, bob = signed_in(ADA), signed_in("bob@example.org")
    sessions = sessions_in(tmp_path, ada, bob, rules=rules(deny_file=str(file)))
    assert sessions.visitor(ada).refusal is None
    file.write_text(content, "utf-8")
    assert (sessions.visitor(ada).refusal, sessions.visitor(bob).refusal) == (Refusal.DENIED, None)
    file.unlink()
    assert sessions.visitor(ada).refusal is Refusal.DENY_LIST_UNREADABLE


@pytest.mark.parametrize(("user", "expected"), [(ADA, True), ("bob@example.org", False), (f"{ADA} (2)", False)])
def test_admins_are_named_in_the_sign_in_file(monkeypatch, user, expected):
    monkeypatch.setattr(resources, "sign_in", lambda: rules(admins=["Ada@example.org"]))
    monkeypatch.setattr(resources, "user", lambda: user)
    assert resources.is_admin() is expected


@pytest.mark.parametrize("open_to_all", [True, False])
def test_with_no_sign_in_only_a_private_server_has_an_admin(monkeypatch, open_to_all):
    monkeypatch.setattr(resources, "sign_in", lambda: None)
    monkeypatch.setattr(resources, "instance", lambda: Instance(open_to_all=open_to_all))
    assert resources.is_admin() is not open_to_all


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"allow": []}, "who may sign in"),
        ({"allow": "example.org"}, "who may sign in"),
        ({"cookie_secret": "change me"}, "short enough to guess"),
        ({"client_id": None}, "client_id"),
        ({"redirect_uri": "https://hpc.example.org/perfkit"}, "/oauth2callback"),
        ({"admins": ["example.org"]}, "whole addresses"),
        ({"session_hours": 0}, "above 0"),
        ({"session_hours": "8h"}, "above 0"),
        ({"session_hours": 721}, "at most 720"),
        ({"deny": [ADA]}, "deny_file"),
        ({"deny_file": "deny.txt"}, "whole path"),
        ({"deny_file": f"{__file__}.absent"}, "cannot be read"),
    ],
)
def test_faulty_sign_in_settings_are_named(change, words):
    with pytest.raises(PerfkitError, match=words):
        rules(**change)
