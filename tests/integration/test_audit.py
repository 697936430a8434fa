"""Each finding is brought about on the imitated host and in real Placement, and read by the audit's own modules."""

import json
import re
import shutil
import subprocess
import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils import commands
from ansible_collections.acme.accel.plugins.module_utils._agent import health, ledger
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import connect, resolve
from ansible_collections.acme.accel.plugins.plugin_utils.audit.report import build, page
from ansible_collections.acme.accel.plugins.plugin_utils.audit.server import audit_server
from lab.placement import cloud
from lab.processes import free_port
from tests.support.forwarding import run_module
from tests.support.host import CARD, OTHER_CARD, option_rom
from tests.support.nova_host import with_nova_installed
from tests.support.providers import foreign, snapshot

THIRD_CARD = "0000:03:00.0"
CARDS = (CARD, OTHER_CARD, THIRD_CARD)
MATCH = {"device_id": "1110"}
SPEC = {"resource_class": "PGPU", "one_time_use": "true", "traits": "CUSTOM_ACCEL_ALIAS_MEMORY"}


class Server:
    def __init__(self, host, placement, name, monkeypatch):
        self.host, self.placement, self.name, self.monkeypatch = host, placement, name, monkeypatch
        self.guest, self.credential, self.service_status = str(uuid.uuid4()), {"skipped": True}, 0
        self.declaration = {"name": "memory", "match": MATCH, "count": 3}
        monkeypatch.setattr(commands, "attempt", self._run)
        host.write(paths.HOOK, "")
        for address in CARDS:
            host.add(address)
            placement.set_reserved(placement.adopt(name, {**SPEC, "address": address}), 1)
        host.ask("enrolled", *CARDS, hypervisor=name)
        self.provider = placement.find(f"{name}_{CARD}")
        self.look(*CARDS)

    def _run(self, *command, **options):
        is_status = command[0] == "systemctl"
        return (
            subprocess.CompletedProcess(command, self.service_status)
            if is_status
            else self.host.run(*command, **options)
        )

    def look(self, *addresses):
        for address in addresses or [CARD]:
            Keeper(address, lambda: connect(resolve(cloud(self.placement)))).look()

    def rent(self):
        self.placement.claim(self.provider, self.guest)
        self.host.start(self.guest)

    def leave(self):
        self.rent()
        self.host.destroy(self.guest)
        self.placement.release(self.guest)

    def become(self, state, since):
        self.placement.set_reserved(self.provider, 1)
        ledger.save(self.host.entry().becomes(state, "a test"))
        self.monkeypatch.setattr(health, "timestamp", lambda: since)

    def audit(self):
        seen = {
            **{"name": "gpu01", "declarations": [self.declaration], "cards": [], "flat_classes": None},
            "scrub_timeout": 3600,
            "host": run_module("pci_info", False, {"matches": [MATCH], "guests": True}),
            "ledger": run_module("scrub_info", False, {"records": 1, "health": True}),
            "placement": run_module("placement_info", False, {"cloud": cloud(self.placement), "hypervisor": self.name}),
            "credential": self.credential,
        }
        return build({"gpu01": audit_server(seen)})


@pytest.fixture
def server(host, placement, hypervisor, monkeypatch):
    return Server(with_nova_installed(host, monkeypatch), placement, hypervisor, monkeypatch)


def test_a_healthy_server_with_a_tenant_has_no_findings_and_is_not_changed(server):
    server.rent()
    server.host.ask("held", OTHER_CARD)
    server.look(OTHER_CARD)
    server.host.restart_libvirt()
    before = snapshot(server.placement, server.name), paths.LEDGER.read_bytes()
    report = server.audit()
    assert (report["findings"], report["capacity"]) == ([], {"PGPU": {"assigned": 1, "held": 1, "free": 1}})
    assert (snapshot(server.placement, server.name), paths.LEDGER.read_bytes()) == before
    assert ("reload libvirt",) not in server.host.ran


def dirty_but_open(server):
    server.leave()
    server.placement.set_reserved(server.provider, 0)


def counted_twice(server):
    server.placement.call("PUT", "/resource_classes/CUSTOM_GPU")
    server.placement.put(server.placement.find(server.name), "inventories", {"CUSTOM_GPU": {"total": 3}})


def two_owners(server):
    foreign(server.placement, server.name, f"cyborg-{server.name}_{CARD}", "cyborg")


def allocation_without_guest(server):
    server.placement.claim(server.provider, server.guest)


def guest_without_allocation(server):
    """As when Nova gives a guest more devices than it asked for."""
    server.rent()
    server.host.define(server.guest, CARD, OTHER_CARD, running=True)


def missing_device(server):
    shutil.rmtree(server.host.device())
    server.look()


def missing_provider(server):
    server.placement.call("DELETE", f"/resource_providers/{server.provider}")


def missing_provider__after_a_change_of_name(server):
    server.name = f"renamed-{server.name}"


def stuck_scrub(server):
    server.become("scrubbing", "2099-01-01T00:00:00Z")


def stuck_scrub__that_never_began(server):
    server.become("dirty", "2099-01-01T00:00:00Z")


def quarantined(server):
    server.leave()
    server.host.cards[CARD].stuck_at = 3
    server.look()


def incident(server):
    server.rent()
    server.host.stop(server.guest)
    server.host.hold(str(uuid.uuid4()))
    server.look()


def guest_without_allocation__that_has_since_been_undefined(server):
    server.rent()
    server.look()
    server.placement.release(server.guest)
    server.look()
    server.host.destroy(server.guest)


def hook_not_called(server):
    server.host.calls_hook = False
    server.host.restart_libvirt()


def service_stopped(server):
    server.service_status = 3


def credential(server):
    server.credential = {"keystone": True, "exists": True, "expiring": {"host": "2027-01-09T00:00:00.000000"}}


def credential__that_is_gone(server):
    server.credential = {"keystone": True, "exists": False, "expiring": {}}


def firmware_differs(server):
    server.host.cards[CARD].rom = option_rom(b"\2")
    server.host.ask("rebaselined", hypervisor=server.name)
    server.look()


def unprotected(server):
    server.declaration["count"] = 4
    server.host.add("0000:04:00.0")
    server.placement.set_reserved(server.placement.adopt(server.name, {**SPEC, "address": "0000:04:00.0"}), 1)


def not_audited(server):
    paths.LEDGER.write_bytes(b"noise" * 1000)


@pytest.mark.parametrize(
    "mishap",
    [
        *(dirty_but_open, counted_twice, two_owners, allocation_without_guest, guest_without_allocation),
        *(missing_device, missing_provider, missing_provider__after_a_change_of_name),
        *(stuck_scrub, stuck_scrub__that_never_began, quarantined, hook_not_called, service_stopped),
        *(incident, guest_without_allocation__that_has_since_been_undefined),
        *(credential, credential__that_is_gone, firmware_differs, unprotected, not_audited),
    ],
)
def test_each_mishap_is_its_own_finding_with_a_remedy(server, mishap):
    mishap(server)
    findings = server.audit()["findings"]
    assert {each["kind"] for each in findings} == {mishap.__name__.partition("__")[0]}
    assert len({each["address"] for each in findings} - {None}) <= 1
    assert all(each["remedy"].endswith(".") for each in findings)


def test_a_hold_on_a_rented_device_is_shown_as_text(server):
    server.rent()
    server.host.ask("held", reason="<b>fan</b>", by="ops")
    report = server.audit()
    assert report["servers"][0]["devices"][0]["state"] == "assigned"
    assert "held for &lt;b&gt;fan&lt;/b&gt;, by ops since 20" in page(report)


def test_a_card_that_left_unscrubbed_is_named_where_it_turns_up(server):
    server.host.set_serial(CARD, 42)
    server.host.ask("rebaselined", hypervisor=server.name)
    server.look()
    server.rent()
    (elsewhere,) = server.audit()["servers"]
    server.host.set_serial(CARD, 43)
    (origin,) = server.audit()["servers"]
    audits = {name: {**each, "name": name, "findings": []} for name, each in (("gpu01", origin), ("gpu02", elsewhere))}
    (found,) = build(audits)["findings"]
    assert (found["server"], found["address"], found["kind"]) == ("gpu02", CARD, "moved_unscrubbed")
    assert f"left gpu01 at {CARD} unscrubbed after tenant {server.guest}" in found["message"]


def test_a_scrub_that_has_just_begun_is_not_stuck(server):
    server.become("scrubbing", ledger.timestamp())
    assert server.audit()["findings"] == []


def test_the_playbook_reports_on_servers_that_it_cannot_reach_or_understand(playbook, tmp_path):
    card = {"name": "dpu0", "version": "2.9", "bmc": {"address": "dpu0.example.org", "password": "hunter2"}}
    shared = {"accel_audit_dir": str(tmp_path), "ansible_host": "127.0.0.1", "ansible_port": free_port()}
    hosts = {
        "bare": {**shared, "accel_bmc": {"address": "bmc.example.org"}, "accel_nested": [card]},
        "down": {**shared, "accel_devices": [{"name": "h100", "match": {"kind": "gpu"}}]},
        "misspelt": {**shared, "accel_devcies": []},
    }
    run = playbook("audit", **hosts)
    assert [(run.recap(name)["failed"], run.recap(name)["changed"]) for name in hosts] == [(0, 0), (1, 0), (1, 0)]
    report = json.loads((tmp_path / "accel-audit.json").read_text())
    assert [(each["server"], each["kind"]) for each in report["findings"]] == [
        ("down", "not_audited"),
        ("misspelt", "not_audited"),
    ]
    html = (tmp_path / "accel-audit.html").read_text()
    assert ("dpu0" in html, "hunter2" in html + json.dumps(report)) == (True, False)


def test_short_names_take_one_listing_in_the_first_cloud_and_are_not_carried_into_another(
    playbook, placement, empty_placement, hypervisor, tmp_path
):
    def listings():
        logs = tmp_path.parent.glob("placement[0-9]*/placement.log")
        return sum(len(re.findall(r'"GET /resource_providers\??"', log.read_text())) for log in logs)

    shared = {
        **{"accel_audit_dir": str(tmp_path), "ansible_host": "127.0.0.1", "ansible_port": free_port()},
        "accel_devices": [{"name": "h100", "match": {"kind": "gpu"}}],
    }
    clouds = {"a": empty_placement, "b": empty_placement, "c": placement}
    for name in clouds:
        empty_placement.ensure(f"{name}-{hypervisor}.example.org")
    placement.ensure(f"c-{hypervisor}.example.net")
    hosts = {f"{name}-{hypervisor}": {**shared, "accel_cloud": cloud(each)} for name, each in clouds.items()}
    before = listings()
    playbook("audit", **hosts)
    assert listings() - before == 2
    servers = json.loads((tmp_path / "accel-audit.json").read_text())["servers"]
    assert [each["hypervisor"].partition(".")[2] for each in servers] == ["example.org", "example.org", "example.net"]
