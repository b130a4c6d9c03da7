import pytest
from playwright.sync_api import expect

from stepweave.conversations.channels import APOLOGY
from support.browser import PHONE
from support.channels import ADDRESS, asking
from support.flows import flow, tool_node, transform

ECHO = [transform("a", '"You said " + .flow_graph_kwargs.message')]
NAME = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
MARKUP = '<img src=x onerror="alert(1)"> $title'


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.fixture
def begin(page, chat):
    def begin(node, reply=".answer | tojson"):
        page.goto(f"/chat/{chat(flow([node]), reply)}")
        say(page, "hi")
        return page.get_by_role("log")

    return begin


def sending(**arguments):
    return tool_node("s", "send", arguments, expr=ADDRESS)


def test_a_conversation_survives_a_reload_and_belongs_to_one_browser(page, new_page, chat):
    page.goto(url := f"/chat/{chat(flow(ECHO), '.', greeting='Welcome')}")
    say(page, "hi")
    expect(page.locator(".text")).to_have_text(said := ["Welcome", "hi", "You said hi"])
    page.reload()
    expect(page.locator(".text")).to_have_text(said)

    (other := new_page()).goto(url)
    say(other, "ho")
    expect(other.locator(".text")).to_have_text(["Welcome", "ho", "You said ho"])

    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "New chat").click()
    expect(page.locator(".text")).to_have_text(["Welcome"])


def test_text_stays_text(page, chat):
    page.goto(f"/chat/{chat(flow(ECHO), '.', title=MARKUP, greeting=MARKUP)}")
    say(page, text := f"{MARKUP} javascript:alert(1) (see https://a.example/x_(y)).")
    expect(page.locator(".text")).to_have_text([MARKUP, text, f"You said {text}"])
    expect(page.get_by_role("heading")).to_have_text(MARKUP)
    expect(page.get_by_role("link")).to_have_text(["https://a.example/x_(y)"] * 2)
    expect(page.locator("img")).to_have_count(0)


def test_media(page, begin, served):
    media = [
        {"kind": "image", "url": f"{served.url}/pages/icon.svg", "caption": "Whole"},
        {"kind": "image", "url": f"{served.url}/pages/gone.svg", "caption": "Broken"},
        {"kind": "link", "url": f"{served.url}/terms", "caption": "Terms"},
    ]
    log = begin(sending(media=media), "null")
    expect(log.locator("a.linked strong")).to_have_text(["Broken", "Terms"])
    expect(log.get_by_role("img", name="Whole")).to_be_visible()
    unsafe = "import('/pages/dom.js').then(m => m.medium({kind: 'image', url: 'javascript:alert(1)'}).tagName)"
    assert page.evaluate(unsafe) == "P"


def test_a_template(begin):
    log = begin(sending(template={"name": "order_shipped", "parameters": {"order_id": "A1"}}), "null")
    expect(log.locator(".bubble").last).to_have_text("Order shippedOrder idA1")


def test_a_sent_option_becomes_the_next_message(page, begin):
    log = begin(sending(message="More?", options=["Again"]), "null")
    button(page, "Again").click()
    expect(log.locator(".text")).to_have_text(["hi", "More?", "Again", "More?"])
    expect(log.locator("button:enabled")).to_have_count(1)


def test_a_failed_turn_shows_the_apology(begin):
    log = begin(transform("a", 'error("hidden")'))
    expect(log.locator(".text")).to_have_text(["hi", APOLOGY])


def test_a_sent_form_becomes_the_next_message(page, begin):
    log = begin(sending(message="Who?", schema=NAME), "null")
    page.get_by_label("Name").fill("Ann")
    button(page, "Submit").click()
    expect(log.locator(".text")).to_have_text(["hi", "Who?", "Form submitted", "Who?"])


@pytest.mark.parametrize(
    ("arguments", "label", "answer"),
    [
        ({"options": ["Soon"]}, "Soon", '"Soon"'),
        ({"format": "confirm"}, "No", "false"),
        ({"format": "select", "options": ["Red", "Blue"]}, "Blue", '"Blue"'),
    ],
)
def test_a_button_answers_its_ask_and_is_then_disabled(page, begin, arguments, label, answer):
    log = begin(asking("q", arguments))
    button(page, label).press("Enter")
    expect(log.locator(".text")).to_have_text(["hi", "q", label, answer])
    expect(log.locator("button:enabled")).to_have_count(0)
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()


def test_a_form_keeps_what_was_typed_while_messages_arrive(page, begin):
    log = begin(asking("q", {"format": "form", "schema": NAME}))
    page.get_by_label("Name").fill("Ann")
    say(page, "what?")
    expect(log).to_contain_text("Please fill in the form.")
    button(page, "Submit").first.click()
    expect(log).to_contain_text('{"name":"Ann"}')
    expect(log.locator("form")).to_have_count(0)


def test_an_external_link_is_disabled_once_its_ask_closes(page, begin, served):
    log = begin(asking("q", {"format": "external", "link": "https://pay.example/?back={callback_url}"}))
    link = page.get_by_role("link", name="Continue at pay.example")
    served.api.post(f"callbacks/{link.get_attribute('href').rpartition('%2F')[2]}", json={"paid": 1}).raise_for_status()
    expect(log).to_contain_text('{"paid":1}')
    expect(link).to_be_disabled()


def test_it_shows_that_the_flow_is_working(page, begin, probe):
    probe.a.block()
    begin(probe.node("a"), '"done"')
    expect(page.get_by_text("Working on it")).to_have_count(1)
    probe.a.release()
    expect(page.get_by_role("log")).to_contain_text("done")
    expect(page.get_by_text("Working on it")).to_have_count(0)


def test_a_message_written_offline_is_sent_once_the_connection_returns(page, chat):
    page.goto(f"/chat/{chat(flow(ECHO), '.')}")
    page.context.set_offline(True)
    say(page, "hi")
    expect(page.get_by_text("Not sent")).to_be_visible()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".text")).to_have_text(["hi", "You said hi"])
    expect(page.get_by_text("Connection lost")).to_have_count(0)


def test_a_message_whose_receipt_was_lost_is_not_doubled(page, chat):
    page.goto(f"/chat/{chat(flow(ECHO), '.')}")
    posts = []

    def lose_the_answer(route):
        if route.request.method == "POST":
            posts.append(route.fetch().status)
        route.abort()

    page.route("**/api/**", lose_the_answer)
    say(page, "hi")
    expect(page.get_by_text("Not sent")).to_be_visible()
    page.reload()
    with page.expect_event("requestfailed", lambda request: request.method == "POST"):
        button(page, "Retry").click()
    page.unroute_all(behavior="wait")
    expect(page.locator(".text")).to_have_text(["hi", "You said hi"])
    say(page, "bye")
    expect(page.locator(".text")).to_have_text(["hi", "You said hi", "bye", "You said bye"])
    assert posts == [200, 200]


def test_a_phone_fits_long_words_and_refuses_long_messages(new_page, chat):
    (page := new_page(**PHONE)).goto(f"/chat/{chat(flow(ECHO), '.', title='T' * 100)}")
    say(page, "x" * 4001)
    expect(page.get_by_role("alert")).to_contain_text("4,000")
    say(page, "x" * 300)
    expect(page.get_by_text("You said")).to_be_in_viewport()
    assert page.evaluate("[document.documentElement, scroller].map(one => one.scrollWidth)") == [390, 390]
