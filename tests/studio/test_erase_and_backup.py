from playwright.sync_api import expect

from support.flows import flow, fresh_name, transform
from support.states import declaration


def test_a_person_is_erased_and_a_backup_brings_their_record_back(page, served, accessible):
    state, key = fresh_name(), fresh_name()
    served.call("PUT", f"states/{state}", declaration())
    served.call("PUT", record := f"states/{state}/records/app/shop/user/{key}", {"n": 1})
    yearly = {"flow": served.upload(flow([transform("a", "1")])), "cron": "0 9 29 2 *"}
    served.call("PUT", schedule := f"schedules/{fresh_name()}", yearly)
    page.goto(f"{served.url}/studio/settings?tab=backup")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a backup").click()

    page.goto(f"{served.url}/studio/settings?tab=erase&kind=user&key={key}")
    page.get_by_role("button", name="Show what would go").click()
    expect(page.get_by_role("row", name="Records")).to_contain_text("1")
    accessible(page)
    page.get_by_role("button", name="Erase this person").click()
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    expect(page.get_by_role("heading", name="Erased")).to_be_visible()
    assert served.api.get(record).status_code == 404

    served.call("DELETE", schedule)
    page.get_by_role("tab", name="Backup").click()
    page.get_by_label("Backup file").set_input_files(download.value.path())
    page.get_by_role("button", name="Restore", exact=True).click(timeout=60_000)
    expect(page.get_by_text("Restored ")).to_be_visible(timeout=60_000)
    assert served.call("GET", record)["data"] == {"n": 1}
    expect(page.get_by_text("1 schedule is paused")).to_be_visible()
    assert not served.call("GET", schedule)["enabled"]

    page.get_by_label("Backup file").set_input_files([])
    page.get_by_label("Backup file").set_input_files(download.value.path())
    page.get_by_label("Start the schedules").check(timeout=60_000)
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_text("Restored ")).to_be_visible(timeout=60_000)
    assert served.call("DELETE", schedule)["enabled"]
