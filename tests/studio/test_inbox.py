"""Answering asks of every format in the inbox."""

from playwright.sync_api import expect

from support.flows import ask_node, flow, fresh_name, tool_node

FORM = {
    "format": "form",
    "schema": {
        "properties": {
            "name": {"type": "string"},
            "size": {"type": "string"},
            "count": {"type": "integer", "maximum": 9},
        },
        "required": ["name", "count"],
    },
    "data": {"values": {"name": "Ada"}, "options": {"size": ["S", "L"]}},
    "pages": [{"title": "Who", "fields": ["name"]}, {"title": "What", "fields": ["size", "count"]}],
}
ASKS = {
    "text": {"options": ["Soon"], "media": [{"kind": "link", "url": "https://example.com/a", "caption": "The order"}]},
    "confirm": {"format": "confirm", "timeout_seconds": 7000},
    "select": {"format": "select", "options": ["red", "green"]},
    "form": FORM,
    "external": {"format": "external", "link": "https://example.com/sign?back={callback_url}"},
    "late": {},
}


def reveal(page, card):
    """The server is shared, so older items may fill the first pages."""
    more = page.get_by_role("button", name="Show more")
    while expect(card.or_(more).first).to_be_visible() or not card.is_visible():
        more.last.click()
        expect(more.and_(page.locator(":disabled"))).to_have_count(0)


def test_a_form_s_faults_are_shown_beside_their_fields(page, served):
    tag = fresh_name()
    fields = {name: {"type": "string", "format": name, "title": name} for name in ("uri", "time", "date-time")}
    pages = [{"title": "Where", "fields": ["uri"]}, {"title": "When", "fields": ["time", "date-time"]}]
    ask = ask_node("q", {"question": tag, "format": "form", "schema": {"properties": fields}, "pages": pages})
    served.run(served.upload(flow([ask])))
    page.goto("/studio/inbox")
    reveal(page, card := page.get_by_role("article", name=tag))
    card.get_by_label("uri").fill("nowhere")
    card.get_by_role("button", name="Next").click()
    card.get_by_label("time", exact=True).fill("09:30")
    card.get_by_label("date-time").fill("2030-01-31T09:30")
    card.get_by_role("button", name="Send answer").click()
    problem = '"nowhere" is not a full address, such as https://example.com'
    expect(card.get_by_label("uri")).to_have_accessible_description(problem)
    card.get_by_label("uri").fill("https://example.com")
    card.get_by_role("button", name="Next").click()
    expect(card.get_by_label("date-time")).to_have_value("2030-01-31T09:30")
    card.get_by_role("button", name="Send answer").click()
    expect(card).to_have_count(0)


def test_every_format_is_answered_in_place(page, served, accessible):
    tag = fresh_name()
    nodes = [ask_node(id, {"question": f"{id} {tag}", **arguments}) for id, arguments in ASKS.items()]
    name = served.upload(flow([*nodes, tool_node("tell", "send", {"message": f"<i>Hello</i> {tag}"})]))
    run = served.run(name)["id"]
    asks = {ask["node"]: ask["id"] for ask in served.call("GET", "asks", run=run)["items"]}
    page.goto("/studio/inbox")
    cards = {id: page.get_by_role("article", name=f"{id} {tag}") for id in ASKS}
    for card in cards.values():
        reveal(page, card)
    text, confirm, select, form, external, late = cards.values()

    def send(card):
        card.get_by_role("button", name="Send answer").click()

    expect(confirm).to_contain_text(f"{name} · confirm")
    expect(confirm).to_contain_text("Expires in 1 hour")
    expect(confirm.get_by_role("link", name="Open run")).to_have_attribute("href", f"/studio/runs/{run}?node=confirm")
    expect(text.get_by_role("link", name="The order")).to_have_attribute("href", "https://example.com/a")
    assert (
        external.get_by_role("link", name="Open the link").get_attribute("href").startswith("https://example.com/sign")
    )

    # Each answer refreshes the list, which keeps what is typed elsewhere, even into an ask that has closed.
    text.get_by_role("button", name="Soon").click()
    late.get_by_label("Answer").fill("Half a thought")
    served.call("POST", f"asks/{asks['late']}/answer", {"answer": "Someone else"})
    confirm.get_by_role("button", name="Yes").click()
    expect(confirm).to_have_count(0)
    expect(late.get_by_role("alert")).to_contain_text("already closed")
    expect(late).to_contain_text("Someone else")
    expect(late).to_contain_text("Half a thought")
    expect(text.get_by_label("Answer")).to_have_value("Soon")

    expect(form.get_by_label("Name")).to_have_value("Ada")
    form.get_by_role("button", name="Next").click()
    form.get_by_label("Size").select_option("L")
    form.get_by_label("Count").fill("12")
    send(form)
    expect(form.get_by_role("alert")).to_contain_text("does not fit the form")
    expect(form).to_contain_text("2 attempts left")
    expect(form.get_by_label("Count")).to_have_value("12")
    accessible(page)
    form.get_by_label("Count").fill("2")
    send(form)
    late.get_by_role("button", name="Dismiss").click()
    text.get_by_label("Answer").press("Enter")
    external.get_by_text("Answer here instead").click()
    external.get_by_label("Answer").fill('{"id": 9007199254740993}')
    send(external)

    # Someone else answers while this answer is on its way.
    def overtake(route):
        served.call("POST", f"asks/{asks['select']}/answer", {"answer": "red"})
        route.continue_()

    page.route(f"**/api/asks/{asks['select']}/answer", overtake)
    select.get_by_label("green").check()
    send(select)
    expect(select.get_by_role("alert")).to_contain_text("already closed")
    expect(page.get_by_role("article", name=tag)).to_have_count(1)
    assert {ask["node"]: ask["answer"] for ask in served.call("GET", "asks", run=run)["items"]} == {
        "text": "Soon",
        "confirm": True,
        "select": "red",
        "form": {"name": "Ada", "size": "L", "count": 2},
        "external": {"id": 2**53 + 1},
        "late": "Someone else",
    }

    page.get_by_role("tab", name="Closed asks").click()
    reveal(page, form)
    expect(form.get_by_role("figure", name="Answer")).to_contain_text("NameAda")
    page.get_by_role("tab", name="Messages").click()
    message = page.get_by_role("article").filter(has_text=f"<i>Hello</i> {tag}")
    reveal(page, message)
    expect(message.get_by_role("link", name="Open run")).to_have_attribute("href", f"/studio/runs/{run}")
