"""Setting a channel up, and working in its conversations."""

import re

from playwright.sync_api import expect

from stepweave.conversations.channels import APOLOGY
from support.channels import asking
from support.flows import flow, fresh_name, transform


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def test_the_failure_message_is_edited_and_a_failed_message_is_sent_again(page, served):
    name, target = fresh_name(), served.upload(flow([transform("a", '"Hello"')]))
    served.call("PUT", f"channels/{name}", {"provider": "api", "route": {"flow": target}})
    served.call("POST", f"channels/{name}/events", {"address": "ann", "event": {"kind": "opt_out"}})
    served.call("POST", f"channels/{name}/say", {"address": "ann", "text": "Still there?"})
    page.goto(f"/studio/channels/{name}?address=ann")
    expect(page.get_by_text("This person has opted out")).to_be_visible()
    expect(page.get_by_text("Not delivered")).to_be_visible()
    served.call("POST", f"channels/{name}/events", {"address": "ann", "event": {"kind": "opt_in"}})
    button(page, "Send again").click()
    expect(page.get_by_text("Not delivered")).to_have_count(0)

    def saved():
        with page.expect_response(lambda response: response.request.method == "PUT") as answer:
            button(page, "Save").click()
        expect(page.get_by_role("tab", name="Settings", exact=True)).to_be_visible()
        return answer.value.json()["route"]["failure_message"]

    page.get_by_role("tab", name="Settings").click()
    expect(page.get_by_label("Failure message")).to_have_attribute("placeholder", APOLOGY)
    page.get_by_label("Failure message").fill("Oops.")
    assert saved() == "Oops."
    page.get_by_label("Tell the person when a turn fails").uncheck()
    assert saved() is None


def test_a_channel_is_created_edited_and_deleted(page, served, accessible):
    target, name, taken = served.upload(flow([transform("a", "{text: 1}")])), fresh_name(), fresh_name()
    served.run(target)
    page.goto("/studio/channels")
    page.get_by_role("link", name="New channel").click()
    page.get_by_role("radio", name="Slack").check()
    page.get_by_label("Signing secret").fill("slack-signing")
    page.get_by_label("Bot token").fill("xoxb-123-abc")
    expect(page.get_by_text("This looks like the secret itself")).to_be_visible()
    assert "xoxb" not in page.evaluate("JSON.stringify(sessionStorage)")
    page.get_by_label("Bot token").fill("slack_bot")
    page.get_by_role("combobox", name="Flow").select_option(target)
    served.call("PUT", f"channels/{taken}", {"provider": "api"})
    page.get_by_role("textbox", name="Name").fill(taken)
    button(page, "Create channel").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose another")
    assert served.call("GET", f"channels/{taken}")["provider"] == "api"
    page.get_by_role("textbox", name="Name").fill(name)
    button(page, "Create channel").click()

    expect(page.get_by_role("figure", name="Webhook URL")).to_contain_text(f"{served.url}/api/channels/{name}/webhook")
    expect(page.get_by_text("Slack cannot reach this address")).to_be_visible()
    expect(page.get_by_role("figure", name="Environment")).to_contain_text("STEPWEAVE_SECRET_SLACK_SIGNING=")
    reply = page.get_by_role("textbox", name="Reply")
    reply.press_sequentially(".te")
    page.get_by_role("option", name="text").click()
    page.keyboard.type(" |")
    page.get_by_label("Settle window").fill("1.5")
    page.get_by_role("tab", name="Conversations").click()
    page.reload()
    page.get_by_role("tab", name="Settings (unsaved)").click()
    expect(reply).to_have_text(".text |")
    button(page, "Save").click()
    expect(page.get_by_text("Not valid jq")).to_be_visible()
    accessible(page)

    reply.fill(".text")
    settings = {"signing_secret": "slack-signing", "bot_token": "slack_bot"}
    served.call("PUT", f"channels/{name}", {"provider": "slack", "settings": settings})
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone changed this channel")
    assert served.call("GET", f"channels/{name}")["route"] is None
    button(page, "Save").click()
    expect(page.get_by_text("No unsaved changes")).to_be_visible()
    saved = served.call("GET", f"channels/{name}")
    assert saved["settings"] == settings
    assert saved["route"] == {"flow": target, "reply_expr": ".text", "settle_seconds": 1.5}

    button(page, "Delete channel").click()
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(f"Type {name}")
    page.get_by_label("Type the channel's name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name=taken, exact=True)).to_be_visible()
    assert served.api.get(f"channels/{name}").status_code == 404


def test_a_conversation_is_followed_taken_over_and_handed_back(page, served, accessible):
    ask = asking("q", {"question": "Refund it?", "format": "confirm"}, return_expr='"Got \\(.result.answer)"')
    route, name, address = {"flow": served.upload(flow([ask]))}, fresh_name(), "+1 a/b?"
    served.call(
        "PUT", path := f"channels/{name}", {"provider": "api", "route": route | {"payload_expr": 'error("no")'}}
    )
    for number in range(52):
        served.call("POST", f"{path}/say", {"address": address, "text": f"Note {number}."})
    served.call("POST", f"{path}/messages", {"sender": address, "text": "<b>Hello</b>"})

    page.goto(f"/studio/channels/{name}?tab=dead-letters")
    expect(page.get_by_role("article")).to_contain_text("`payload_expr` failed")
    served.call("PUT", path, {"provider": "api", "route": route})
    button(page, "Retry").click()
    expect(page.get_by_text("No dead letters")).to_be_visible()
    page.get_by_role("tab", name="Conversations").click()
    listed = page.get_by_role("navigation", name="Conversations").get_by_role("link", name=address)
    listed.click()
    log = page.get_by_role("log")
    messages = log.get_by_role("article")
    expect(messages.last).to_contain_text(re.compile("Refund it.*Awaits an answer"))
    expect(messages.last).to_be_in_viewport()
    expect(listed).to_contain_text("Sent: Refund it?")
    run = served.call("GET", "runs", flow=route["flow"])["items"][0]["id"]
    hello = messages.filter(has_text="<b>Hello</b>")
    expect(hello.get_by_role("link", name="Open run")).to_have_attribute("href", f"/studio/runs/{run}")
    expect(log).not_to_contain_text("Note 0.")
    button(page, "Show earlier messages").click()
    expect(messages).to_have_count(55)  # 52 notes, the greeting, the failure message and the ask.
    expect(messages.first).to_contain_text("Note 0.")
    expect(messages.first).not_to_be_in_viewport()

    expect(page.get_by_label("Message to the person")).to_be_disabled()
    button(page, "Take over").click()
    page.get_by_label("Your name").fill("Grace")
    page.keyboard.press("Enter")
    page.get_by_label("Message to the person").fill("I am here.")
    button(page, "Send").click()
    expect(messages.last).to_contain_text("I am here.Grace")
    expect(messages.last).to_be_in_viewport()
    expect(listed).to_contain_text("Taken over by Grace")
    page.get_by_role("radio", name="The person").click()
    page.get_by_label("Message as the person").fill("yes")
    page.keyboard.press("Enter")
    expect(messages.last).to_contain_text("Held")
    assert served.call("GET", f"runs/{run}")["status"] == "waiting"

    button(page, "Hand back").click()
    expect(button(page, "Take over")).to_be_visible()
    button(log, "No").click()
    expect(messages.last).to_contain_text("Got false")
    expect(messages.filter(has_text="Refund it?")).to_contain_text("Answered")
    assert served.call("GET", f"runs/{run}")["result"] == "Got false"
    accessible(page)
