import re

import pytest
from playwright.sync_api import expect

from support.channels import asking
from support.driver import eventually
from support.flows import flow

ADDRESS = {
    "type": "object",
    "properties": {"street": {"type": "string"}, "zip": {"type": "string"}},
    "required": ["zip"],
}
EVERYTHING = {
    "$defs": {"address": ADDRESS, "tree": {"properties": {"child": {"$ref": "#/$defs/tree"}}}},
    "properties": {
        "full_name": {"type": "string", "description": "As on your card."},
        "email": {"type": "string", "format": "email"},
        "day": {"type": "string", "format": "date"},
        "size": {"type": "string", "enum": ["S", "M"]},
        "slot": {"type": "string"},
        "guests": {"type": "integer", "minimum": 0},
        "tip": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "member": {"type": "boolean"},
        "news": {"type": "boolean"},
        "extras": {"type": "array", "items": {"enum": ["Cake", "Wine"]}},
        "ages": {"type": "array", "items": {"type": "integer"}},
        "home": {"$ref": "#/$defs/address"},
        "tree": {"$ref": "#/$defs/tree"},
        "other": {},
    },
    "required": ["full_name", "size", "guests", "member"],
}


@pytest.fixture
def show(page, chat, served):
    """Opens the hosted page of a form ask, and gives a way to read the answer."""

    def show(schema, **more):
        name = chat(flow([asking("q", {"format": "form", "schema": schema, **more})]))
        path, headers = f"chat/{name}/messages", {"X-Visitor-Token": "a" * 64}
        served.api.post(path, json={"id": "1", "text": "hi"}, headers=headers).raise_for_status()
        ticket = eventually(lambda: served.api.get(path, headers=headers).json()["items"][-1]["form"])
        (run,) = served.api.get(
            "runs", params={"flow": served.api.get(f"channels/{name}").json()["route"]["flow"]}
        ).json()["items"]
        page.goto(f"/forms/{ticket}")
        return lambda: served.engine.result(run["id"])["answer"]

    return show


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_every_kind_of_field(page, show):
    answer = show(
        EVERYTHING, data={"values": {"full_name": "Ann", "ages": [3]}, "options": {"slot": ["9:00", "10:00"]}}
    )
    typed = {"Email": "a@b.example", "Day": "2030-01-02", "Guests": "0", "Tip": "1.5", "Zip": "01", "Other": "[null]"}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    for label in ("M", "No", "Wine"):
        page.get_by_label(label, exact=True).check()
    page.get_by_label("Slot").select_option("10:00")
    press(page, "Add to Ages")
    page.keyboard.type("7")
    press(page, "Submit")
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert answer() == {
        "full_name": "Ann",
        "email": "a@b.example",
        "day": "2030-01-02",
        "size": "M",
        "slot": "10:00",
        "guests": 0,
        "tip": 1.5,
        "member": False,
        "news": False,
        "extras": ["Wine"],
        "ages": [3, 7],
        "home": {"zip": "01"},
        "other": [None],
    }
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("This form is closed")


def test_mistakes_are_shown_at_their_fields_and_use_no_attempt(page, show):
    show(EVERYTHING, max_attempts=1)
    for label, text in {"Email": "nope", "Guests": "1.5", "Other": "{"}.items():
        page.get_by_label(label).fill(text)
    press(page, "Submit")
    said = ["required", "email address", "required", "whole number", "required", "valid JSON"]
    expect(page.locator(".error:visible")).to_have_count(len(said))
    expect(page.locator(".error:visible")).to_contain_text(said)
    expect(page.get_by_label("Full name")).to_be_focused()
    expect(page.get_by_label("Full name")).to_have_accessible_description("As on your card. This is required.")
    page.reload()
    expect(page.get_by_label("Full name")).to_be_visible()


def test_the_server_s_refusal_leads_back_to_its_page(page, show):
    schema = {"properties": {"count": {"type": "integer", "multipleOf": 2}, "note": {"type": "string"}}}
    answer = show(schema, pages=[{"title": "First", "fields": ["count"]}, {"title": "Last", "fields": ["note"]}])
    page.get_by_label("Count").fill("3")
    press(page, "Next")
    expect(page.get_by_role("heading", level=2)).to_have_text("Last")
    page.get_by_label("Note").fill("kept")
    press(page, "Submit")
    expect(page.get_by_text("3 is not a multiple of 2")).to_be_visible()
    page.get_by_label("Count").fill("4")
    page.keyboard.press("Enter")
    press(page, "Submit")
    assert answer() == {"count": 4, "note": "kept"}


def test_the_controls_write_the_formats_that_the_server_asserts(page, show):
    typed = {"date": "2030-01-31", "time": "09:30", "date-time": "2030-01-31T09:30", "uri": "https://example.com/é b|c"}
    fields = {name: {"type": "string", "format": name, "title": name} for name in typed}
    answer = show({"properties": fields | {"price": {"type": "number", "multipleOf": 0.01}}})
    for name, text in (typed | {"Price": "19.99"}).items():
        page.get_by_label(name, exact=True).fill(text)
    press(page, "Submit")
    given = answer()
    assert (given["date"], given["time"][:8], given["price"]) == ("2030-01-31", "09:30:00", 19.99)
    assert given["uri"] == "https://example.com/%C3%A9%20b%7Cc"


def test_every_fault_that_the_server_finds_is_shown_beside_its_field(page, show):
    name = {"type": "string", "pattern": "^([A-Za-z]+ ?)*$"}
    show({"properties": {"name": name, "even": {"type": "array", "items": {"type": "integer", "multipleOf": 2}}}})
    page.get_by_label("Name").fill("a" * 60 + "!")
    page.get_by_label("Even 1", exact=True).fill("3")
    press(page, "Submit")
    expect(page.get_by_label("Name")).to_have_accessible_description(re.compile("does not match"))
    expect(page.get_by_label("Even 1", exact=True)).to_have_accessible_description("3 is not a multiple of 2")
    expect(page.get_by_label("Name")).to_be_focused()
    expect(page.get_by_role("alert")).to_have_text("The answer does not fit the form. Attempts left: 2.")


def test_a_lost_connection_keeps_the_answers(page, show):
    answer = show(ADDRESS)
    page.get_by_label("Zip").fill("1")
    page.context.set_offline(True)
    press(page, "Submit")
    expect(page.get_by_role("alert")).to_contain_text("could not be sent")
    page.context.set_offline(False)
    press(page, "Submit")
    assert answer() == {"zip": "1"}


def test_a_form_that_closed_meanwhile_says_so(page, show, served):
    show(ADDRESS)
    page.get_by_label("Zip").fill("1")
    served.api.post(f"forms/{page.url.rpartition('/')[2]}", json={"answer": {"zip": "2"}}).raise_for_status()
    press(page, "Submit")
    expect(page.get_by_role("heading")).to_have_text("This form is closed")


def test_an_unknown_ticket(page):
    page.goto("/forms/nothing")
    expect(page.get_by_role("heading")).to_have_text("Form not found")
