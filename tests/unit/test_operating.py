"""What an operator types and sees on a host."""

import hashlib
import json
import logging
import os
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import cli, journal, ledger, metrics, retirement
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils.consent import Consent
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import fit
from tests.support.host import ALICE, BOB, CARD, OTHER_CARD, option_rom


@pytest.fixture
def typed(monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["accel-scrub", *line.split()])
        try:
            cli.main()
        except SystemExit as ending:
            return f"failed: {ending.code} {capsys.readouterr().err}"
        return capsys.readouterr().out

    return run


def look(address=CARD):
    Keeper(address, None).look()


@pytest.fixture
def card(host):
    card = host.add()
    host.ask("enrolled", owner="libvirt")
    look()
    return card


@pytest.fixture
def drives(host, monkeypatch):
    found = [fit(host, monkeypatch, address) for address in (CARD, OTHER_CARD)]
    found[1].serial = "S2"
    host.ask("enrolled", CARD, OTHER_CARD, owner="libvirt", may_erase=True)
    return found


def test_status_and_history_for_people_and_for_programs(host, card, typed):
    host.start(ALICE)
    assert typed("status").splitlines()[0].split(None, 2) == [CARD, "assigned", f"its domain started; tenant {ALICE}"]
    assert json.loads(typed("status 1:00.0 --json")) == {"devices": report(1)}
    lines = typed("history").splitlines()
    assert [line.split()[2] for line in lines if "certificate" not in line] == [
        "dirty",
        "scrubbing",
        "clean",
        "assigned",
    ]
    assert any(line.endswith("bar (read back, 2097152 bytes); firmware matched") for line in lines)
    assert len(json.loads(typed("history --last 2 --json"))["devices"][0]["history"]) == 2


def test_status_shows_how_far_a_scrub_has_come(host, card, typed, monkeypatch):
    seen, real_map = [], card.map
    monkeypatch.setattr(card, "map", lambda *where: seen.append(typed("status")) or real_map(*where))
    host.reboot()
    look()
    assert ("`bar` since 20" in seen[-1], ", at 75%" in seen[-1], "%" in typed("status")) == (True, True, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hold 0000:09:00.0", "is not enrolled"),
        ("status gpu0", "not a PCI address"),
        ("hold", "required: ADDRESS"),
        ("", "required: COMMAND"),
        (f"retry {CARD} --e", "unrecognized"),
    ],
)
def test_a_mistake_is_named(card, typed, line, message):
    assert message in typed(line).partition("failed:")[2]


def test_hold_unhold_and_retry(host, card, typed):
    assert "held" in typed(f"hold {CARD}")
    assert "held for maintenance" in host.refusal(ALICE)
    assert "held" not in typed(f"unhold {CARD}")
    ledger.save(host.entry().becomes("quarantined", "by the test"))
    assert json.loads(typed(f"retry {CARD} --json"))["devices"][0]["state"] == "dirty"


class TestHolds:
    @pytest.fixture
    def typed_by(self, card, typed, monkeypatch):
        def run(user, line):
            monkeypatch.setenv("SUDO_USER", user)
            return typed(line)

        return run

    def test_each_has_a_reason_a_time_and_who_set_it(self, host, typed_by):
        for _ in range(2):
            shown = typed_by("ops", f"hold {CARD} --reason fan")
        assert re.findall(r"Held for .*Z", shown) == [f"Held for fan, by ops since {host.entry().holds[0]['time']}"]
        assert ("held for fan" in host.refusal(ALICE), "held for fan, by ops" in typed_by("ops", "history")) == (
            True,
            True,
        )

    def test_ending_one_does_not_end_anothers(self, host, typed_by):
        for user in ("day", "night"):
            typed_by(user, f"hold {CARD}")
        for line in (f"unhold {CARD}", f"unhold {CARD}", f"unhold {CARD} --reason maintenance"):
            (advised,) = re.findall(r"Held for maintenance, by night .* `accel-scrub (.*)`", typed_by("day", line))
        typed_by("day", advised)
        assert not host.entry().held

    def test_of_two_of_ones_own_it_must_be_said_which(self, host, typed_by):
        for reason in ("fan", "firmware"):
            typed_by("ops", f"hold {CARD} --reason {reason}")
        assert "Give the reason" in typed_by("ops", f"unhold {CARD}")
        assert typed_by("ops", f"unhold {CARD} --reason fans").count("Held for") == 2
        typed_by("ops", f"unhold {CARD} --reason fan")
        assert [hold["reason"] for hold in host.entry().holds] == ["firmware"]

    def test_a_decommissions_drain_ends_only_by_name(self, host, typed_by):
        retirement.withdraw([CARD], Consent.from_options({"server": "gpu01"}, "drives"), "ops", None, check_mode=False)
        typed_by("ops", f"hold {CARD}")
        for _ in range(2):
            typed_by("ops", f"unhold {CARD}")
        assert "held for decommission" in host.refusal(ALICE)
        typed_by("ops", f"unhold {CARD} --reason decommission")
        assert host.refusal(ALICE) is None


def test_one_devices_history_reads_no_others_and_takes_no_write_lock(host, drives, typed, monkeypatch):
    monkeypatch.setattr(ledger, "_PAGE", 2)
    monkeypatch.setattr(ledger, "_LOCK_TIMEOUT", 0)
    look()
    with closing(sqlite3.connect(paths.LEDGER, isolation_level=None)) as database:
        database.execute("INSERT INTO history (address, record) VALUES (?, 'not JSON')", (OTHER_CARD,))
        database.execute("BEGIN IMMEDIATE")
        (device,) = json.loads(typed(f"history {CARD} --last -1 --json"))["devices"]
    assert [event["state"] for event in device["history"]] == ["clean", "scrubbing", "dirty"]


def test_the_metrics_follow_no_link(host, card, tmp_path):
    other = host.write("other", "keep")
    for name in (metrics.FILE, f".{metrics.FILE}.partial"):
        (tmp_path / name).symlink_to(other)
    metrics.write(tmp_path)
    assert (other.read_text(), (tmp_path / metrics.FILE).is_symlink()) == ("keep\n", False)


def test_ending_a_drives_tenancy_says_what_to_add(host, drives, typed):
    look()
    host.start(ALICE)
    host.destroy(ALICE)
    assert "add --erase" in typed(f"retry {CARD}")
    assert "ended its tenancy" in typed(f"retry {CARD} --erase")


def test_a_lost_device_is_sent_to_the_playbook(card, typed):
    paths.LEDGER.unlink()
    assert "accel_scrub_state=rebaselined" in typed(f"rebaseline {CARD}")


def test_a_rebaseline_takes_only_the_expected_version_and_all_devices_or_none(host, drives, typed):
    drives[0].slots = {1: "2.0a"}
    both = f"rebaseline {CARD} {OTHER_CARD} --version 2.0A"
    assert f"{OTHER_CARD}: it has nvme_firmware 1.0, not the expected 2.0A" in typed(both)
    assert host.entry().baseline["nvme_firmware"] == "1.0"
    drives[1].slots = {1: "2.0a"}
    assert host.ask("rebaselined", CARD, OTHER_CARD, versions=["2.0a"], check_mode=True)["changed"]
    typed(both)
    look()
    assert (host.entry().state, host.entry().baseline["nvme_firmware"]) == ("clean", "2.0a")
    for check_mode in (True, False):
        assert not host.ask("rebaselined", CARD, OTHER_CARD, versions=["2.0a"], check_mode=check_mode)["changed"]


def test_a_fleets_rebaseline_passes_over_a_device_with_a_tenant(host, drives):
    look()
    host.start(ALICE)
    for drive in drives:
        drive.slots = {1: "2.0"}
    result = host.ask("rebaselined", CARD, OTHER_CARD, versions=["2.0"], skip_tenants=True)
    assert (result["with_tenants"], list(result["diff"]["after"])) == ([CARD], [OTHER_CARD])


def test_a_clean_device_is_not_handed_over_while_it_is_surveyed(host, card, monkeypatch):
    refusals = []
    monkeypatch.setattr(card, "read_rom", lambda: refusals.append(host.refusal(BOB)) or card.rom)
    host.ask("rebaselined")
    assert ("is being rebaselined" in refusals[0], host.refusal(BOB)) == (True, None)


@pytest.mark.parametrize(
    ("rom", "refused"), [(option_rom(), False), (option_rom(b"\2"), True)], ids=["same", "changed"]
)
def test_a_baseline_follows_its_card_to_another_slot(host, rom, refused):
    for address in (CARD, OTHER_CARD):
        host.add(address)
        host.set_serial(address, 42)
    host.ask("enrolled")
    host.cards[OTHER_CARD].rom = rom
    if refused:
        with pytest.raises(AccelError, match=f"moved from {CARD}, and rom_sha256 was"):
            host.ask("enrolled", OTHER_CARD)
        with pytest.raises(AccelError, match="with the version that you accept"):
            host.ask("rebaselined", OTHER_CARD)
    versions = [hashlib.sha256(rom).hexdigest()] * refused
    assert host.ask("rebaselined" if refused else "enrolled", OTHER_CARD, versions=versions)["changed"]


def test_nothing_is_written_that_the_installed_hook_could_not_read(host, card):
    host.write(paths.PROGRAM, "an earlier release")
    with pytest.raises(AccelError, match="from another release"):
        host.ask("held")


def test_metrics(host, card, tmp_path):
    host.ask("held")
    previous = os.umask(0o077)
    metrics.write(tmp_path)
    os.umask(previous)
    file = tmp_path / metrics.FILE
    samples = dict(line.rsplit(" ", 1) for line in file.read_text().splitlines() if not line.startswith("#"))
    ones = {name.removeprefix("accel_scrub_") for name, value in samples.items() if value == "1" and "last" not in name}
    at = f'address="{CARD}"'
    assert ones >= {"ledger_readable", f'state{{{at},state="clean"}}', f"held{{{at}}}", f"scrubs_total{{{at}}}"}
    assert (samples[f'accel_scrub_state{{{at},state="quarantined"}}'], file.stat().st_mode & 0o777) == ("0", 0o644)
    metrics.write(tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_the_journal_has_what_the_hook_did_once_and_on_one_line(host, card, caplog):
    follower = journal.Follower()
    follower.log_new_events()
    host.start(ALICE)
    ledger.save(host.entry().becomes("quarantined", "first\n<0>second"))
    with caplog.at_level(logging.INFO):
        assert [follower.log_new_events() for _ in range(2)] == [True, False]
    assert [journal._Formatter().format(record) for record in caplog.records] == [
        f"<6>{CARD} is assigned: its domain started (tenant {ALICE})",
        f"<3>{CARD} is quarantined: first <0>second (tenant {ALICE})",
    ]
    paths.LEDGER.unlink()
    host.ask("rebaselined", owner="libvirt")
    assert follower.log_new_events()
