"""Keys in the settings, and the Studio under a lesser role."""

from playwright.sync_api import expect

from support.flows import ask_node, flow, fresh_name, tool_node, transform


def holding(signed_in, served, key):
    stored = {"origins": [{"origin": served.url, "localStorage": [{"name": "stepweave.key", "value": key}]}]}
    return signed_in(storage_state=stored)


def new_key(served, role):
    return served.call("POST", "keys", {"name": fresh_name(), "role": role})


def started_with(served, key, document):
    headers = {"Authorization": f"Bearer {key['key']}"}
    return served.api.post(f"flows/{served.upload(document)}/runs", json={"wait_seconds": 25}, headers=headers).json()


def refusals(page):
    """Collects the addresses of the page's requests that fail."""
    found = []
    page.on("response", lambda response: response.status < 400 or found.append(response.url))
    return found


def test_a_key_is_made_shown_once_and_revoked(page, served, accessible):
    name = served.upload(flow([transform("a", "1")]))
    page.goto("/studio/settings")
    page.get_by_role("button", name="New key").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill(name)
    dialog.get_by_text("Approver", exact=True).click()
    expect(dialog).to_contain_text("Has the inbox and nothing else")
    dialog.get_by_text("Operator", exact=True).click()
    dialog.get_by_label("Limit it to given flows").check()
    dialog.get_by_label("Flows", exact=True).fill("never_saved")
    dialog.get_by_role("button", name="Make the key").click()
    expect(dialog.get_by_role("alert")).to_contain_text("There is no flow")
    dialog.get_by_label("Flows", exact=True).fill(f" {name},")
    dialog.get_by_role("button", name="Make the key").click()
    key = dialog.get_by_role("figure", name="Key").locator("pre").inner_text()
    accessible(page)
    headers = {"Authorization": f"Bearer {key}"}
    assert served.api.get("me", headers=headers).json() == {"name": name, "role": "operator", "flows": [name]}

    dialog.get_by_role("button", name="Done").click()
    expect(row := page.get_by_role("row").filter(has_text=name)).to_contain_text("operator")
    page.get_by_role("button", name="New key").click()
    expect(dialog.get_by_label("Name", exact=True)).to_have_value("")
    assert key not in page.content()
    dialog.get_by_role("button", name="Cancel").click()

    row.get_by_role("button", name=f"Revoke {name}").click()
    dialog.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("Revoked")
    accessible(page)
    assert served.api.get("me", headers=headers).status_code == 401


def test_lesser_roles_are_offered_only_what_they_may_do(signed_in, served):
    keys = [new_key(served, role) for role in ("operator", "caller")]
    failed = started_with(served, keys[1], flow([transform("a", "error")]))
    operator, caller = (holding(signed_in, served, key["key"]) for key in keys)
    operator.goto("/studio/settings?tab=keys")
    expect(operator.get_by_role("tab")).to_have_text(["Webhooks and traces", "MCP"])
    expect(operator.get_by_role("heading", name="Traces")).to_be_visible()
    expect(operator.get_by_role("button", name="New webhook")).to_be_hidden()
    operator.goto(f"/studio/runs/{failed['id']}")
    expect(operator.get_by_role("button", name="Retry")).to_be_visible()

    caller.goto("/studio/settings")
    expect(caller.get_by_text("It needs the role operator")).to_be_visible()
    caller.goto(f"/studio/runs/{failed['id']}")
    expect(caller.get_by_role("navigation", name="Main").get_by_role("link")).to_contain_text(["Runs", "Inbox"])
    expect(caller.get_by_role("link", name="Settings")).to_be_hidden()
    expect(caller.get_by_role("status", name="Status of the run")).to_have_text("Failed")
    expect(caller.get_by_role("button", name="Retry")).to_be_hidden()


def test_a_caller_waits_for_an_approver_who_has_only_the_inbox(signed_in, served, accessible):
    shop, text = new_key(served, "caller"), fresh_name()
    nodes = [tool_node("s", "send", {"message": text}), ask_node("q", {"question": text, "format": "confirm"})]
    run = started_with(served, shop, document := flow(nodes, "s -> q"))
    boss = served.call("POST", "keys", {"name": fresh_name(), "role": "approver", "flows": [document["name"]]})
    caller, approver = (holding(signed_in, served, key["key"]) for key in (shop, boss))
    failures = [refusals(page) for page in (caller, approver)]

    caller.goto(f"/studio/runs/{run['id']}")
    expect(card := caller.get_by_role("article", name=text)).to_contain_text("waits for someone's approval")
    expect(card.get_by_role("button")).to_have_count(0)
    expect(caller.get_by_text(f"by {shop['name']}")).to_be_visible()

    approver.goto(f"/studio/runs/{run['id']}")
    expect(approver.get_by_role("link", name="Go to the inbox")).to_be_visible()
    approver.goto("/studio/")
    expect(card := approver.get_by_role("article", name=text)).to_be_visible()
    expect(approver.get_by_role("link")).to_contain_text(["Inbox"])
    expect(approver.get_by_role("link")).to_have_count(1)
    accessible(approver)
    card.get_by_role("button", name="Yes").click()
    expect(caller.get_by_role("status", name="Status of the run")).to_have_text("Succeeded")
    approver.get_by_role("tab", name="Closed asks").click()
    expect(card).to_contain_text(f"By {boss['name']}")
    approver.get_by_role("tab", name="Messages").click()
    expect(approver.get_by_role("article").locator("p")).to_have_text(text)
    assert failures == [[], []]
