from perfkit.storage import Store
from perfkit.web.server import resources
from tests.storage.samples import ADA, BOB, SCORES, SETTINGS, saved


def test_an_admin_transfers_deletes_restores_sets_a_quota_and_checks(app, tmp_path):
    store = Store(tmp_path / "store")
    store.save_analysis(saved(store), "first", SETTINGS, "", SCORES, BOB)
    app.goto(f"/admin?admin-user={ADA}")
    assert "2 saved items" in app.lead()
    assert f"1 analysis depends on this (1 of {BOB})" in app.text()
    app.click("Yes, delete them")
    assert store.datasets() == []
    app.click("Restore")

    app.widget("text_input", "New owner").set_value("bob")
    app.click("Transfer all")
    assert "not an email address" in app.alerts()[0]
    app.widget("text_input", "New owner").set_value(BOB)
    app.click("Transfer all")
    assert f"Transferred 1 item to {BOB}." in app.text()
    assert store.datasets()[0].owner == BOB

    app.goto("/admin?admin-tab=Default quota")
    app.widget("number_input", "Quota").set_value(7)
    app.click("Set the quota")
    assert store.usage(BOB).quota == 7 * 10**6
    app.goto("/admin?admin-tab=Check the store")
    app.click("Check now")
    assert "The store is sound" in app.text()


def test_others_see_neither_the_link_nor_the_items(app, tmp_path, monkeypatch):
    saved(Store(tmp_path / "store"))
    assert "Admin" in [link.label for link in app.at.get("page_link")]
    monkeypatch.setattr(resources, "is_admin", lambda: False)
    app.goto("/admin")
    assert "for admins" in app.lead()
    assert app.tables() == []
    assert "Admin" not in [link.label for link in app.at.get("page_link")]
