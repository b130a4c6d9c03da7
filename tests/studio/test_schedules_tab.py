"""A flow's schedules, and finding runs by their labels."""

from playwright.sync_api import expect

from support.flows import flow, fresh_name, transform


def test_a_stale_switch_or_edit_overwrites_nothing_and_keeps_what_was_typed(page, served):
    theirs = {"flow": served.upload(flow([transform("a", "1")])), "cron": "0 9 29 2 *"}
    served.call("PUT", path := f"schedules/{fresh_name()}", theirs)
    page.goto(f"/studio/flows/{theirs['flow']}/schedules")
    expect(pause := page.get_by_role("button", name="Pause")).to_be_visible()

    def overtake(route):
        served.call("PUT", path, theirs | {"cron": "0 8 29 2 *"})
        route.continue_()

    page.route(f"**/api/{path}?*", overtake, times=1)
    pause.click()
    expect(page.get_by_text("so it was not paused")).to_be_visible()
    expect(page.get_by_text("0 8 29 2 *")).to_be_visible()
    assert served.call("GET", path)["enabled"]

    page.get_by_role("button", name="Edit").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Cron").fill("0 7 29 2 *")
    served.call("PUT", path, theirs)
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Someone changed this schedule")
    assert served.call("DELETE", path)["cron"] == theirs["cron"]
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Someone deleted this schedule")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_be_hidden()
    assert served.call("DELETE", path)["cron"] == "0 7 29 2 *"


def test_schedule_a_flow_and_find_a_labelled_run(page, served, accessible):
    name, schedule = served.upload(flow([transform("a", "1")])), fresh_name()
    served.run(name, labels={"customer": "bob", "batch": name})
    page.goto(f"/studio/flows/{name}/schedules")
    page.get_by_role("button", name="New schedule").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(schedule)
    dialog.get_by_label("Time zone").fill("asia/tokyo")
    dialog.get_by_label("Cron").fill("0 9 1 * MON")
    expect(dialog).to_contain_text("limits both")
    dialog.get_by_label("Repeat").select_option(label="Weekdays at 09:00")
    expect(dialog.get_by_role("listitem").first).to_contain_text("09:00")
    dialog.get_by_label("Input").fill('{"n": 12345678901234567890}')
    dialog.get_by_role("button", name="Save").click()
    expect(page.get_by_role("region", name=f"Schedule {schedule}")).to_contain_text("Asia/Tokyo")
    accessible(page)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    stored = served.call("GET", f"schedules/{schedule}")
    assert [stored[key] for key in ("cron", "input", "enabled")] == [
        "0 9 * * MON-FRI",
        {"n": 12345678901234567890},
        False,
    ]

    page.get_by_role("navigation", name="Views of this flow").get_by_role("link", name="Runs").click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_text("More options").click()
    dialog.get_by_label("Labels").fill(f"customer: ada\nbatch={name}")
    page.get_by_role("button", name="Start run").click()
    page.get_by_role("link", name=f"batch: {name}").click()
    rows = page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(rows).to_have_count(2)
    page.get_by_label("Label", exact=True).fill("customer:ada")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("customer: ada")
