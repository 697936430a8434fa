import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from lab.audit_page import healthy_server, open_browser, write_page

pytestmark = pytest.mark.xdist_group("browser")

HOSTILE = "</td></script><img src=x onerror=\"document.title='run'\">{{ 7 * 7 }}"


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


def visible(browser, selector):
    script = (
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.innerText)"
    )
    return browser.execute_script(script, selector)


def type_filter(browser, text):
    browser.find_element(By.ID, "filter").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)


def test_text_from_devices_is_shown_as_text_and_the_page_needs_no_other_file(browser, tmp_path):
    server = healthy_server('gpu01" onmouseover="alert(1)', gpus=1)
    server["ledger"]["devices"][0] |= {
        "state": "quarantined",
        "reason": HOSTILE,
        "serial": HOSTILE,
        "baseline": {"vbios": HOSTILE},
    }
    browser.get(write_page([server], tmp_path))
    assert sum(text.count(HOSTILE) for text in visible(browser, "td")) == 3
    assert (browser.title, browser.find_elements(By.CSS_SELECTOR, "img, [onmouseover], [src], link")) == (
        "Accelerator audit",
        [],
    )
    assert browser.get_log("browser") == []
    assert visible(browser, "h2") == ["Capacity", "Findings", "Servers"]


def test_with_8000_devices_few_rows_are_drawn_and_any_can_be_found(browser, tmp_path):
    servers = [healthy_server(f"gpu{number:04}") for number in range(1000)]
    for server in servers[:250]:
        server["ledger"]["devices"][0]["state"] = "dirty"
    browser.get(write_page(servers, tmp_path))
    assert visible(browser, "#summary") == ["250 findings among 8,000 devices in 1,000 servers."]
    assert [row.split() for row in visible(browser, "#capacity tr")] == [
        ["Class", "free", "assigned", "dirty", "total"],
        ["PGPU", "2750", "5000", "250", "8000"],
    ]
    assert (len(visible(browser, "#findings tbody tr")), visible(browser, ".devices tr")) == (100, [])
    browser.find_element(By.ID, "more").click()
    assert len(visible(browser, "#findings tbody tr")) == 200

    (guest,) = servers[777]["host"]["devices"][1]["guests"]
    type_filter(browser, guest[:13].upper())
    (row,) = visible(browser, ".devices tbody tr")
    assert (guest in row, visible(browser, "summary strong")) == (True, ["gpu0777"])

    type_filter(browser, "dirty gpu024")
    assert (visible(browser, "#shown"), len(visible(browser, ".devices tbody tr"))) == (
        ["10 of 250 findings, 10 of 1000 servers"],
        10,
    )

    type_filter(browser, "")
    browser.find_element(By.LINK_TEXT, "gpu0003").click()
    assert len(visible(browser, ".devices tbody tr")) == 8


def test_quotas_are_shown_by_project_and_can_be_filtered(browser, tmp_path):
    projects = [
        {"name": HOSTILE, "id": "a", "limit": 2, "usage": 3, "headroom": 0},
        {"name": "research", "id": "b", "limit": -1, "usage": 8, "headroom": -1},
    ]
    quotas = {"quotas": [{"resource_class": "PGPU", "default": 0, "projects": projects}]}
    browser.get(write_page([healthy_server("gpu01", gpus=1)], tmp_path, quotas=quotas, requests={"failed": True}))
    assert (visible(browser, "#quotas td")[1], visible(browser, "#quotas .bad")) == (HOSTILE, ["3"])
    assert visible(browser, "#findings td")[:2] == ["Not audited", "(cloud)"]
    type_filter(browser, "research")
    assert visible(browser, "#quotas td") == ["PGPU", "research", "unlimited", "8", "unlimited"]
