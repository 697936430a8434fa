"""An invented fleet's audit page, in a real browser. `python -m lab.audit_page` renews the README's screenshot."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selenium import webdriver

from ansible_collections.acme.accel.plugins.plugin_utils.audit.report import audit_report
from ansible_collections.acme.accel.plugins.plugin_utils.audit.server import audit_server
from lab.errors import LabError
from lab.playbooks import PROJECT

SCREENSHOT = PROJECT / "docs/audit.png"
NOW = "2027-01-01T09:00:00Z"
FIRMWARE = "96.00.99.00.01"


def _gpu(server: str, number: int, state: str) -> tuple[dict[str, Any], ...]:
    """As pci_info, scrub_info and placement_info would return it."""
    address = f"0000:{0x18 + 0x12 * number:02x}:00.0"
    guests = [str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{number}.{server}"))] if state == "assigned" else []
    shared = {"address": address, "owner": "nova", "resource_class": "PGPU", "traits": []}
    found = {"kind": "gpu", "vendor_id": "10de", "device_id": "2330", "sriov": "pf", "parts": [], "guests": guests}
    entry = {"state": state, "reason": "`cuda` read back a pattern", "open": state == "clean", "held": False}
    records = {"baseline": {"vbios": FIRMWARE}, "certificates": [{"finished": NOW}], "history": [], "waiting": None}
    offer = "allocated" if guests else "open" if state == "clean" else "closed"
    provider = {"name": f"{server}_{address}", "total": 1, "state": offer, "consumers": guests, "scrubbed": True}
    return {**shared, **found}, {**shared, **entry, **records}, {**shared, **provider}


def healthy_server(name: str, gpus: int = 8) -> dict[str, Any]:
    """What the audit sees of it."""
    views = [_gpu(name, number, "assigned" if number % 3 else "clean") for number in range(gpus)]
    found, entries, providers = map(list, zip(*views, strict=True))
    return {
        "name": name,
        "declarations": [{"name": "h100"}],
        "cards": [{"name": "dpu0", "version": "bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod", "mode": "dpu"}],
        "flat_classes": None,
        "scrub_timeout": 3600,
        "host": {"devices": found, "matched": [found]},
        "ledger": {"devices": entries, "health": {"time": NOW, "hook_fault": None, "service_runs": True}},
        "placement": {"hypervisor": name, "node": {"totals": {}}, "providers": providers, "other_providers": []},
        "credential": {},
    }


def write_page(servers: list[dict[str, Any]], directory: Path, **of_the_cloud: Any) -> str:
    """Its URL."""
    page = directory / "accel-audit.html"
    page.write_text(audit_report({each["name"]: audit_server(each) for each in servers}, **of_the_cloud)["html"])
    return page.as_uri()


@contextmanager
def open_browser() -> Iterator[webdriver.Chrome]:
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver:
        raise LabError("Install chromium and chromedriver.")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    for flag in ("--headless", "--disable-gpu", "--window-size=1440,1000", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    for flag in (*quiet, *as_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def main() -> None:
    servers = [healthy_server(f"gpu0{number}", gpus=4) for number in (1, 2, 3)]
    servers[0]["ledger"]["devices"][3]["state"] = "dirty"
    servers[1]["ledger"]["devices"][0]["state"] = "quarantined"
    servers[1]["placement"]["providers"][0]["state"] = "closed"
    servers[2]["ledger"]["devices"][1]["baseline"] = {"vbios": "96.00.74.00.01"}
    with tempfile.TemporaryDirectory() as directory, open_browser() as browser:
        browser.get(write_page(servers, Path(directory)))
        browser.save_screenshot(SCREENSHOT)


if __name__ == "__main__":
    main()
