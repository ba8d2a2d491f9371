"""Who is let in, and for how long."""

import os
import time

import pytest

from perfkit.errors import PerfkitError
from perfkit.web.server import resources
from perfkit.web.server.instance import Instance, SignIn
from perfkit.web.server.sessions import Refusal, Sessions, Visitor
from tests.web.server.people import AUTH, SIGN_IN, signed_in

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
    assert Sessions(SIGN_IN, tmp_path).visitor(signed_in(email, **claims)).refusal == refusal


def test_an_address_is_known_in_lower_case(tmp_path):
    assert Sessions(SIGN_IN, tmp_path).visitor(signed_in("Ada@EXAMPLE.org")) == Visitor(ADA, None)


@pytest.mark.parametrize(("setting", "hours"), [({}, 12), ({"session_hours": 0.5}, 0.5)])
def test_a_sign_in_expires(tmp_path, setting, hours):
    sessions = Sessions(rules(**setting), tmp_path)
    assert sessions.visitor(signed_in(ADA, hours - 0.1)).refusal is None
    assert sessions.visitor(signed_in(ADA, hours + 0.1)).refusal is Refusal.EXPIRED


def test_a_sign_out_outlasts_a_restart_and_is_forgotten_only_after_the_longest_session(tmp_path):
    folder, claims = tmp_path / "sessions", signed_in(ADA)
    Sessions(SIGN_IN, folder).end(claims)
    (file,) = folder.iterdir()
    restarted = Sessions(SIGN_IN, folder)
    for days, refusal in [(30, Refusal.SIGNED_OUT), (32, None)]:
        os.utime(file, (time.time() - days * 86400,) * 2)
        restarted.sweep()
        assert restarted.visitor(claims).refusal is refusal


def test_a_sign_out_that_cannot_be_written_still_holds(tmp_path, caplog):
    (tmp_path / "taken").touch()
    sessions, claims = Sessions(SIGN_IN, tmp_path / "taken"), signed_in(ADA)
    sessions.end(claims)
    assert sessions.visitor(claims).refusal is Refusal.SIGNED_OUT


@pytest.mark.parametrize(
    "content",
    [ADA, f"\ufeff{ADA.upper()}\r\n", f"# bob@example.org\n {ADA}  # left", f'"x@y.z", "{ADA}",', f"Ada <{ADA}>"],
)
def test_the_deny_list_applies_at_once_to_one_person(tmp_path, content):
    file = tmp_path / "deny.txt"
    file.touch()
    sessions, ada, bob = Sessions(rules(deny_file=str(file)), tmp_path), signed_in(ADA), signed_in("bob@example.org")
    assert sessions.visitor(ada).refusal is None
    file.write_text(content, "utf-8")
    assert (sessions.visitor(ada).refusal, sessions.visitor(bob).refusal) == (Refusal.DENIED, None)
    file.unlink()
    assert sessions.visitor(ada).refusal is Refusal.DENY_LIST_UNREADABLE


@pytest.mark.parametrize(("user", "expected"), [(ADA, True), ("bob@example.org", False)])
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
