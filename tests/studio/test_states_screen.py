"""The States screen, and what a run's page says about states."""

import json
import re
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect

from support.flows import flow, fresh_name, transform
from support.states import declaration

BIG = 2**53 + 1
DECLARATION = {
    "description": "What we know of each customer.",
    "schema": {"type": "object", "properties": {"plan": {"type": "string"}, "count": {"type": "integer"}}},
    "subject_kinds": ["user", "team"],
    "default_subject_kind": "user",
}
CART = {
    "kind": "state-template",
    "description": "A list of items that many flows add to.",
    "schema": {"type": "object", "properties": {"items": {"type": "array", "maxItems": {"$parameter": "most"}}}},
    "parameters": {"most": {"schema": {"type": "integer"}}, "note": {"schema": {"type": "string"}, "default": "none"}},
    "declarations": {"schema": {"type": "object", "properties": {"currency": {"enum": ["EUR", "USD"]}}}},
    "regimes": [{"path": ["items"], "regime": "composing"}],
    "trace": {"enabled": True},
    "template_jq": {"size": {"purpose": "input", "jq": ".items | length", "description": "How many items it holds."}},
}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def rows(page, table):
    return page.get_by_role("table", name=table).get_by_role("rowheader")


def choose(page, label, name, document):
    """A file as a Windows editor saves it."""
    text = "\ufeff" + json.dumps(document, indent=2).replace("\n", "\r\n")
    with page.expect_file_chooser() as chooser:
        button(page, label).click()
    chooser.value.set_files({"name": name, "mimeType": "application/json", "buffer": text.encode()})


def route(state, key, kind="user"):
    return f"states/{state}/records/tool/shop/{kind}/{quote(key, safe='').replace('.', '%2E')}"


def stored(served, state):
    return {one["subject"]["key"]: one.get("data") for one in served.call("GET", f"states/{state}/records")["items"]}


def test_declare_attach_and_delete(page, served, accessible):
    state, template = fresh_name(), fresh_name()
    dialog = page.get_by_role("dialog")
    page.goto("/studio/states?tab=templates")
    broken = CART | {"template_jq": {"size": {"purpose": "input", "jq": ".items |"}}}
    choose(page, "Upload a template", f"{template}.json", broken)
    button(dialog, "Upload").click()
    expect(dialog.get_by_role("alert")).to_contain_text("size")
    button(dialog, "Cancel").click()
    choose(page, "Upload a template", f"{template}.json", CART)
    button(dialog, "Upload").click()
    with page.expect_download() as download:
        button(page, "Download").click()
    assert json.loads(Path(download.value.path()).read_text(encoding="utf-8")) == CART

    tab(page, "States")
    choose(page, "Upload a declaration", f"{state}.state.json", DECLARATION)
    dialog.get_by_label("Subject kind 1", exact=True).fill("person")
    dialog.get_by_label("Retention in days").fill("30")
    button(dialog, "Declare").click()
    expect(page.get_by_role("heading", name="No records yet")).to_be_visible()
    edited = {"subject_kinds": ["person", "team"], "default_subject_kind": "person", "retention_days": 30}
    assert served.call("GET", f"states/{state}").items() >= (DECLARATION | edited).items()

    tab(page, "Templates")
    button(page, "Attach a template").click()
    dialog.get_by_label("Template").select_option(template)
    dialog.get_by_label("Path").fill("shop/cart")
    dialog.get_by_label("Most").fill("5")
    dialog.get_by_label("Currency").select_option("EUR")
    button(dialog, "Attach").click()
    expect(page.get_by_role("list", name="Regimes")).to_contain_text("/shop/cart/items")
    attachment = {"path": ["shop", "cart"], "parameters": {"most": 5}, "declarations": {"currency": "EUR"}}
    assert served.call("GET", f"states/{state}")["attachments"] == {template: attachment}

    served.call("PUT", route(state, "Ada", "team"), {"plan": "pro"})
    tab(page, "Declaration")
    button(page, "Remove subject kind 2").click()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("tool/shop/team/Ada")
    accessible(page)
    tab(page, "Templates")
    button(dialog, "Cancel").click()
    expect(page.get_by_label("Subject kind 2")).to_have_count(0)
    tab(page, "Templates")
    button(dialog, "Discard").click()
    button(page, "Detach").click()
    button(dialog, "Detach").click()
    expect(page.get_by_role("heading", name="No template is attached")).to_be_visible()

    link(page.get_by_role("main"), "States").click()
    button(page, "New state").click()
    dialog.get_by_label("Name").fill(state)
    button(dialog, "Declare").click()
    expect(dialog.get_by_role("alert")).to_contain_text("already a state")
    button(dialog, "Cancel").click()
    link(page, state).click()
    tab(page, "Declaration")
    page.get_by_label("Retention in days").fill("")
    served.call("PUT", f"states/{state}", declaration(retention_days=99))
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone changed this state")
    assert served.call("GET", f"states/{state}")["retention_days"] == 99
    button(page, "Save").click()
    expect(page.get_by_text("Saved the declaration.")).to_be_visible()
    assert served.call("GET", f"states/{state}")["retention_days"] is None
    button(page, "Delete state").click()
    button(dialog, "Delete").click()
    dialog.get_by_label("Type the state's name").fill(state)
    button(dialog, "Delete").click()
    expect(page.get_by_text(f"Deleted {state} and its 1 record.")).to_be_visible()
    assert served.api.get(f"states/{state}").status_code == 404

    off = {"detail": "States are switched off.", "reason": "states_unavailable"}
    page.route("**/api/states*", lambda request: request.fulfill(status=503, json=off))
    page.reload()
    expect(page.get_by_role("heading", name="States are switched off")).to_be_visible()


def test_search_edit_fold_and_erase_records(page, served, accessible):
    state, odd = fresh_name(), "50% é/../x?#/writes"
    dialog, document = page.get_by_role("dialog"), page.get_by_role("figure", name="Document")
    served.call("PUT", f"states/{state}", DECLARATION)
    served.call("PUT", route(state, "large"), {"plan": "free", "notes": "x" * 120_000})
    for count in range(27):
        served.call("PUT", route(state, odd), {"plan": "pro", "count": count})
    page.goto(f"/studio/states/{state}")
    expect(page.get_by_role("row", name="large")).to_contain_text("Large")
    button(page, "More filters").click()
    page.get_by_label("Contains").fill('{"plan": "pro"}')
    expect(rows(page, "Records")).to_have_text([odd])
    page.get_by_label("Key starts with").fill("la")
    expect(page.get_by_role("heading", name="No record matches")).to_be_visible()
    button(page, "Clear the search").click()
    expect(page.get_by_label("Contains")).to_have_value("")

    button(page, "New record").click()
    page.get_by_label("Key").fill("large")
    page.get_by_label("Target name").fill("shop")
    page.get_by_label("Count").fill(str(BIG))
    button(page, "Create").click()
    expect(page.get_by_role("alert")).to_contain_text("already has a record")
    page.get_by_label("Key").fill("..")
    button(page, "Create").click()
    expect(rows(page, "Audit trail")).to_have_text(["1"])
    assert stored(served, state)[".."] == {"count": BIG}

    button(page, "Edit").click()
    page.get_by_role("radio", name="JSON").check()
    page.get_by_role("textbox", name="Document").fill(f'{{"count": 1, "id": {BIG}}}')
    served.call("PUT", route(state, ".."), {"count": 2})
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("written since you began")
    assert stored(served, state)[".."] == {"count": 2}
    button(page, "Save").click()
    expect(rows(page, "Audit trail")).to_have_text(["3", "2", "1"])

    button(page, "Fold").click()
    dialog.get_by_label("Key").fill(odd)
    expect(dialog).to_contain_text("It gains “id”. This record's “count” will be lost.")
    button(dialog, "Fold").click()
    expect(page.get_by_role("heading", name=odd)).to_be_visible()
    page.reload()
    expect(document).to_contain_text(str(BIG))
    assert stored(served, state) == {odd: {"plan": "pro", "count": 26, "id": BIG}, "large": None}
    button(page, "Show more writes").click()
    expect(rows(page, "Audit trail")).to_have_text([str(seq) for seq in range(28, 0, -1)])

    button(page, "Erase").click()
    expect(dialog.get_by_role("listitem")).to_have_text(["the document", "the audit trail of 28 writes", "1 alias"])
    button(dialog, "Erase").click()
    expect(rows(page, "Records")).to_have_text(["large"])
    link(page, "large").click()
    expect(document).to_contain_text("free")
    accessible(page)


def test_a_run_tells_what_it_did_to_states(page, served):
    state, template = fresh_name(), fresh_name()
    served.call("PUT", f"states/{state}", DECLARATION)
    served.call("PUT", f"state-templates/{template}", CART)
    served.call("PUT", f"states/{state}/attachments/{template}", {"path": ["cart"], "parameters": {"most": 5}})
    name = served.upload(flow([transform("add", "1"), transform("idle", "2")], "add -> idle"))
    keyed = {"path": ["cart", "items"], "key_field": "id"}
    ops = [
        {"op": "set_by_key", **keyed, "value": [{"id": "a"}, {"id": "b"}]},
        {"op": "remove_by_key", **keyed, "value": "a"},
        {"op": "set", "path": ["plan"], "value": "pro", "guard": {"path": ["count"], "expected": 1}},
    ]
    bound, once = {"state": state, "subject_expr": '"a/b"'}, {"jq": json.dumps(ops), "op_id": '"once"'}
    served.call("PUT", f"babelfish/bindings/{name}/add", {"states": [bound | {"updates": [once, once]}]})
    served.call("PUT", f"babelfish/bindings/{name}/idle", {"states": [bound | {"scope_expr": "false"}]})
    run = served.run(name)["id"]

    page.goto(f"/studio/runs/{run}")
    changes = page.get_by_role("region", name="State changes").get_by_role("listitem")
    done = "set /cart/items where id = a or b.*removed /cart/items where id = a.*did not set /plan Skipped by its guard"
    expect(changes).to_contain_text(["Out of scope", re.compile(done), "Not applied again"])
    tab(page, "Timeline")
    expect(page.get_by_role("list", name="Events")).to_contain_text(re.compile(done))
    link(page.get_by_role("list", name="Events"), "add").first.click()
    expect(changes).to_contain_text([re.compile(done), "Not applied again"])
    expect(changes).to_have_count(2)

    link(changes.first, "user a/b").click()
    document = page.get_by_role("figure", name="Document")
    expect(document).not_to_contain_text("unexpected")
    page.get_by_label("Show the _trace stamps").check()
    button(document, "Show as JSON").click()
    expect(document).to_contain_text(run)
    expect(link(page, f"Run {run[-8:]}")).to_have_attribute("href", f"/studio/runs/{run}?node=add")
    tab(page, "Used by")
    expect(rows(page, "Bindings")).to_have_text([name, name])
