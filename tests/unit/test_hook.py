import json
import re
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import hook, ledger
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt.domain_xml import parse_domain
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import BLOCK, fit
from tests.support.host import ALICE, BOB, CARD, OTHER_CARD, domain_xml

PROJECT = Path(__file__).parents[2]
UNMANAGED = "0000:09:00.0"


def put(host, state, address=CARD):
    ledger.save(host.entry(address).becomes(state, "by the test", boot_id=paths.boot_id()))


@pytest.fixture
def clean(host):
    for address in (CARD, OTHER_CARD):
        host.add(address)
        host.ask("enrolled", address)
        put(host, "clean", address)


@pytest.mark.usefixtures("clean")
class TestHook:
    @pytest.mark.parametrize("state", ["dirty", "scrubbing", "quarantined"])
    def test_only_a_clean_device_is_handed_over(self, host, state):
        put(host, state)
        with paths.working_on(CARD):
            assert f"{CARD} is {state}" in host.refusal(ALICE)

    def test_a_device_is_its_tenants_alone_through_stops_and_refused_starts(self, host):
        host.start(ALICE)
        host.stop(ALICE)
        assert "has not been scrubbed" in host.refusal(BOB)
        hook.handle("b", "release", domain_xml(BOB, CARD))
        assert host.refusal(ALICE) is None

    def test_a_domain_gets_all_its_devices_or_none(self, host):
        put(host, "dirty", OTHER_CARD)
        assert host.refusal(ALICE, CARD, OTHER_CARD)
        assert host.entry().state == "clean"

    def test_of_many_starts_at_once_one_wins(self, host):
        with ThreadPoolExecutor(8) as pool:
            refusals = list(pool.map(host.refusal, [f"domain-{n}" for n in range(8)]))
        assert refusals.count(None) == 1

    def test_a_hold_keeps_out_new_tenants_only(self, host):
        host.start(ALICE)
        host.ask("held", CARD, OTHER_CARD)
        assert "held for maintenance" in host.refusal(BOB, OTHER_CARD)
        host.stop(ALICE)
        assert host.refusal(ALICE) is None

    def test_clean_does_not_outlast_a_reboot_of_the_host_but_a_tenancy_does(self, host):
        host.start(ALICE)
        host.reboot()
        assert "is dirty" in host.refusal(BOB, OTHER_CARD)
        assert host.refusal(ALICE) is None

    def test_a_swapped_card_is_refused(self, host):
        host.set_serial(CARD, 99)
        assert "not the card that was enrolled" in host.refusal(ALICE)

    @pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
    def test_a_damaged_ledger_refuses_managed_devices_and_no_others(self, host, content):
        paths.LEDGER.unlink() if content is None else paths.LEDGER.write_bytes(content)
        assert "the ledger" in host.refusal(ALICE)
        assert host.refusal(ALICE, UNMANAGED) is None

    def test_a_managed_device_that_the_ledger_lacks_is_refused(self, host):
        paths.mark_managed(UNMANAGED, None)
        assert "not in the ledger" in host.refusal(ALICE, UNMANAGED)

    def test_a_write_based_on_an_old_reading_is_refused(self, host):
        old = host.entry()
        host.start(ALICE)
        with pytest.raises(ledger.StaleError):
            ledger.save(old.becomes("dirty", "too late"))

    def test_a_later_format_is_left_alone(self, host):
        with closing(sqlite3.connect(paths.LEDGER)) as database:
            database.execute(f"PRAGMA user_version = {ledger.FORMAT + 1}")
        with pytest.raises(AccelError, match="from a later release"):
            host.ask("rebaselined")


SOURCE = "<source><address domain='0x0000' bus='0x01' slot='0x00' function='0x0'/></source>"
FORMS = {
    "octal": "<devices><hostdev type='pci'><source><address bus='01' slot='00'/></source></hostdev></devices>",
    "interface": f"<devices><interface type='hostdev'>{SOURCE}</interface></devices>",
    "from a pool": f"<devices><interface type='network'><actual type='hostdev'>{SOURCE}</actual></interface></devices>",
    "disk": f"<devices><disk type='nvme'>{SOURCE}</disk></devices>",
    "backing": f"<devices><disk><backingStore><backingStore>{SOURCE}</backingStore></backingStore></disk></devices>",
    "mirror": f"<devices><disk><mirror type='nvme'>{SOURCE}</mirror></disk></devices>",
    "override": "<q:override><q:device><q:property name='host' value='01:00.0'/></q:device></q:override>",
    **{
        argument: f"<q:commandline><q:arg value='-device'/><q:arg value='{argument}'/></q:commandline>"
        for argument in (
            "vfio-pci,host=1:0.0,x-vga=on",
            "vfio-pci,host=0x01:0x00.0x0",
            "vfio-pci,sysfsdev=/sys/devices/pci0000:00/0000:00:11.0/0000:01:00.0",
            '{"driver":"vfio-pci","host":"0000:01:00.0"}',
            "file=nvme://0000:01:00.0/1",
        )
    },
}
HARMLESS = (
    "<devices><hostdev type='usb'><source><address bus='001' device='008'/></source></hostdev>"
    "<hostdev type='scsi'><source><address bus='1' target='0' unit='0'/></source></hostdev>"
    "<video><address type='pci' bus='0x01' slot='0x00' function='0x0'/></video></devices>"
    f"<metadata>{SOURCE}<uuid>another</uuid></metadata>"
)


@pytest.mark.parametrize("form", [*FORMS, "harmless"])
def test_every_form_of_xml_that_gives_a_guest_a_device_is_read(form):
    body = FORMS.get(form, HARMLESS)
    xml = f"<domain xmlns:q='http://libvirt.org/schemas/domain/qemu/1.0'><uuid>{BOB}</uuid>{body}</domain>"
    assert (parse_domain(xml).uuid, CARD in parse_domain(xml).addresses) == (BOB, form in FORMS)


def test_a_hold_and_a_firmware_quarantine_of_format_2_stand(host):
    host.add()
    host.ask("enrolled")
    old = json.loads(re.search(r"'(\{\"address.*)'", Path(__file__).with_name("ledger-format-2.sql").read_text())[1])
    old |= {
        "address": CARD,
        "steps": ["bar"],
        "held": True,
        "state": "quarantined",
        "reason": "its firmware has changed",
    }
    with closing(sqlite3.connect(paths.LEDGER)) as database, database:
        database.execute("UPDATE devices SET entry = ?", (json.dumps(old),))
    with pytest.raises(AccelError, match="Name the version"):
        host.ask("rebaselined")
    assert (host.entry().held, host.ask("unheld", by="anyone")["changed"], host.entry().held) == (True, True, False)


def test_a_ledger_of_format_1_opens_whole(host):
    paths.LEDGER.parent.mkdir(parents=True)
    with closing(sqlite3.connect(paths.LEDGER)) as database:
        database.executescript(Path(__file__).with_name("ledger-format-1.sql").read_text())
    (device,) = report(records=10)
    assert (device["state"], device["tenant"], device["steps"]) == ("assigned", ALICE, ["bar"])
    assert device["certificates"][0]["firmware"] == {"result": "matched", "evidence": device["baseline"]}
    assert [event["state"] for event in device["history"]] == ["assigned", "clean", "scrubbing", "dirty"]


def test_a_ledger_of_format_1_keeps_its_format_until_it_is_written_and_then_goes_on(host):
    card = host.add()
    paths.LEDGER.parent.mkdir(parents=True)
    paths.mark_managed(CARD, None)

    def format_number(script=""):
        with closing(sqlite3.connect(paths.LEDGER)) as database:
            database.executescript(script)
            return database.execute("PRAGMA user_version").fetchone()[0]

    format_number(Path(__file__).with_name("ledger-format-1.sql").read_text())
    (before,) = report(records=10)
    assert (host.ask("enrolled")["changed"], format_number()) == (False, 1)
    Keeper(CARD, None).look()
    (after,) = report(records=10)
    assert (after["state"], card.zeroed, format_number()) == ("clean", True, 3)
    assert (after["certificates"][1:], after["history"][3:]) == (before["certificates"], before["history"])


def test_a_ledger_of_format_2_opens_whole_and_its_drive_goes_on(host, monkeypatch):
    drive = fit(host, monkeypatch, sanitize=BLOCK, sizes=(256, 512))
    paths.LEDGER.parent.mkdir(parents=True)
    paths.mark_managed(CARD, None)
    with closing(sqlite3.connect(paths.LEDGER)) as database:
        database.executescript(Path(__file__).with_name("ledger-format-2.sql").read_text())
    rented, new = report(records=10)
    assert (rented["tenant"], rented["settings"], len(rented["history"])) == (ALICE, [{"timeout": 600}], 4)
    assert (new["needs_consent"], new["serial"]) == (True, "Simulated S2")
    Keeper(CARD, None).look()
    assert drive.holds_secret
    host.ask("scrubbed", may_erase=True)
    Keeper(CARD, None).look()
    after, _ = report(records=10)
    assert (after["state"], drive.holds_secret, after["certificates"][1:]) == ("clean", False, rented["certificates"])


@pytest.mark.parametrize(
    ("operation", "fails"), [("prepare", True), ("release", False), ("reconnect", False), ("started", False)]
)
def test_with_its_program_broken_the_hook_fails_prepare_alone(operation, fails):
    script = (PROJECT / "ansible_collections/acme/accel/roles/protect/files/acme-accel").read_text()
    broken = script.replace("/usr/bin/python3", "false")
    done = subprocess.run(["sh", "-c", broken, "hook", "instance-1", operation, "begin", "-"], capture_output=True)
    assert (bool(done.returncode), done.stdout) == (fails, b"")
