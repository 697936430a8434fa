"""Steps as people declare them, and the two methods that run someone else's program."""

import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.acme.accel.plugins.module_utils._agent import hook, steps, verdict
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import service_vm
from ansible_collections.acme.accel.plugins.module_utils._host.pci import binding, loan
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.module_utils.waiting import wait_for
from tests.support.host import ALICE, CARD

YES = {"scrubbed": True, "verified": "read back"}
SAY_YES = f"echo '{json.dumps(YES)}'"


@pytest.mark.parametrize(
    ("written", "parsed"),
    [
        ("NVMe, bar", ["nvme", "bar"]),
        ([{"bar": None}, {"bar": {}}], ["bar", "bar"]),
        ({"Bar": {"bars": "2, 0", "timeout": "60"}}, [{"bar": {"bars": [0, 2], "timeout": 60}}]),
        (["bar", {"command": {"program": " /x "}}], ["bar", {"command": {"program": "/x"}}]),
    ],
)
def test_steps_are_taken_as_people_write_them(written, parsed):
    assert steps.parse(written) == steps.parse(parsed) == parsed


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("command", "command: 'program' is missing"),
        ([{"command": {"program": "wipe"}}], "not a full path"),
        ([{"command": {"program": "/x", "argument": []}}], "Did you mean 'arguments'"),
        ([{"command": {"program": "/x", "arguments": "-a -b"}}], "not a list"),
        ([{"command": {"program": "/x", "driver": "-r a"}}], "not the name of a kernel module"),
        ([{"service_vm": None, "image": "/x"}], "indented under its name"),
        ([{"bar": {"timeout": "1h"}}], "not a whole number"),
        ([{"bar": {"timeout": 10**12}}], "over 30 days"),
        ([{"bar": {"bars": [6]}}], "BAR numbers"),
    ],
)
def test_a_mistake_in_a_step_is_named(written, message):
    with pytest.raises(AccelError, match=message):
        steps.parse(written)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "OK",
        "[" * 4000,
        json.dumps([YES]),
        json.dumps({**YES, "scrubbed": "false"}),
        json.dumps({**YES, "scrubbed": 1}),
        json.dumps({"scrubbed": True}),
        json.dumps({**YES, "bytes": 0}),
        json.dumps({**YES, "firmware": {"version": ""}}),
        json.dumps({**YES, "firmware": {"version": "1\n2"}}),
        json.dumps({**YES, "padding": "x" * 5000}),
    ],
    ids=lambda line: line[-40:],
)
def test_only_a_clear_yes_is_a_verdict(line):
    with pytest.raises(AccelError):
        verdict.parse(line, "it")


@given(st.text())
def test_what_a_program_says_stays_one_short_line(error):
    with pytest.raises(AccelError) as refusal:
        verdict.parse(json.dumps({"scrubbed": False, "error": error}), "it")
    assert (str(refusal.value).isprintable(), len(str(refusal.value)) < 400) == (True, True)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def has_ended(pid_file):
    stat = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return wait_for(lambda: not stat.exists() or ") Z " in stat.read_text(), 10)


def after_a_look(host):
    Keeper(CARD, None).look()
    return host.entry()


class TestCommand:
    @pytest.fixture
    def enrol(self, host, tmp_path, monkeypatch):
        host.add()
        host.probe_as_the_kernel_does(monkeypatch)

        def with_program(body, **settings):
            step = {"command": {"program": script(tmp_path / "wipe", body), **settings}}
            host.ask("enrolled", owner="libvirt", steps=[step, "bar"])

        return with_program

    def test_it_gets_its_arguments_as_text_and_its_verdict_is_certified(self, host, enrol, tmp_path):
        said = json.dumps({**YES, "bytes": 5, "total_bytes": 6, "firmware": {"rom_sha256": "x", "other": "y"}})
        enrol(f"printf '%s\\n' \"$@\" > {tmp_path}/given; echo working; echo '{said}'", arguments=["a b", "$(c)"])
        first, second = host.scrub()["steps"]
        assert (tmp_path / "given").read_text().splitlines() == ["a b", "$(c)", CARD]
        assert (first["bytes"], first["total_bytes"], second["method"]) == (5, 6, "bar")

    @pytest.mark.parametrize(
        ("body", "message"),
        [
            ("true", "gave no verdict"),
            (f"{SAY_YES}; echo broken >&2; exit 3", "status 3: broken"),
            (f"{SAY_YES}; echo but no", "is no verdict"),
            ("""echo '{"scrubbed": false, "error": "bank 2"}'""", "did not scrub it: bank 2"),
        ],
    )
    def test_anything_but_a_yes_and_status_0_quarantines(self, host, enrol, body, message):
        enrol(body)
        entry = after_a_look(host)
        assert (entry.state, message in entry.reason) == ("quarantined", True)

    def test_a_device_that_it_kills_is_quarantined_before_the_next_step(self, host, enrol):
        enrol(f"printf '\\377\\377' > {host.device()}/config; {SAY_YES}")
        assert ("left the bus after `command`" in after_a_look(host).reason, host.cards[CARD].zeroed) == (True, False)

    def test_a_background_child_neither_holds_it_up_nor_outlives_it(self, host, enrol, tmp_path):
        enrol(f"sleep 600 & echo $! > {tmp_path}/child; {SAY_YES}", timeout=60)
        assert (after_a_look(host).state, has_ended(tmp_path / "child")) == ("clean", True)

    def test_it_is_ended_at_its_time_limit_which_may_be_raised_without_a_rebaseline(self, host, enrol, tmp_path):
        enrol(f"echo $$ > {tmp_path}/pid; exec sleep 600", timeout=0.5)
        assert ("did not end in 0.5 s" in after_a_look(host).reason, has_ended(tmp_path / "pid")) == (True, True)
        enrol(SAY_YES, timeout=60)
        assert host.entry().steps[0]["command"]["timeout"] == 60

    def test_a_program_that_others_can_write_is_not_run(self, host, enrol, tmp_path):
        enrol(SAY_YES)
        (tmp_path / "wipe").chmod(0o757)
        entry = after_a_look(host)
        assert (entry.state, "others than root can write" in entry.waiting) == ("dirty", True)

    @pytest.mark.parametrize(("ending", "state"), [(SAY_YES, "clean"), ("false", "quarantined")])
    def test_it_may_borrow_the_device_for_a_host_driver(self, host, enrol, tmp_path, ending, state):
        enrol(f"basename $(readlink {host.device()}/driver) > {tmp_path}/driver; {ending}", driver="amdgpu")
        assert (after_a_look(host).state, (tmp_path / "driver").read_text()) == (state, "amdgpu\n")
        assert Function(CARD).driver == "vfio-pci"


class TestLoan:
    @pytest.fixture
    def function(self, host, monkeypatch):
        host.add()
        host.probe_as_the_kernel_does(monkeypatch)
        binding.bind([CARD], check_mode=False)
        return Function(CARD)

    def test_a_guests_device_is_not_lent(self, host, function):
        host.hold(ALICE)
        with pytest.raises(AccelError, match="held by guest"), loan.lent_to(function, "amdgpu"):
            pass
        assert function.on_vfio

    def test_a_lent_device_cannot_reach_all_of_the_hosts_memory(self, function):
        (function.path / "iommu_group/type").write_text("identity\n")
        with loan.lent_to(function, "amdgpu"):
            assert function.attribute("iommu_group/type") == "DMA"

    def test_passthrough_leaves_a_lent_device_alone(self, function):
        with loan.lent_to(function, "amdgpu"):
            assert (binding.bind([CARD], check_mode=False)["changed"], function.driver) == (False, "amdgpu")

    def test_what_a_crash_left_on_a_host_driver_is_taken_back_even_in_quarantine(self, host, function):
        host.ask("enrolled", owner="libvirt")
        host.cards[CARD].rom = b""
        assert after_a_look(host).state == "quarantined"
        unended = loan.lent_to(function, "amdgpu")
        unended.__enter__()
        assert (after_a_look(host).state, function.driver) == ("quarantined", "vfio-pci")

    def test_a_tenant_from_before_enrolment_finds_its_device_on_vfio_after_a_hard_reboot(
        self, host, function, monkeypatch
    ):
        def unreachable():
            raise AccelError("Placement is down", "Wait.")

        host.hold(ALICE)
        host.ask("enrolled")
        host.stop(ALICE)
        host.set_driver(CARD, "amdgpu")
        monkeypatch.setattr(hook, "VFIO_WAIT", 60)
        monkeypatch.setattr(time, "sleep", lambda seconds: Keeper(CARD, unreachable).look())
        assert (host.refusal(ALICE), function.driver, host.cards[CARD].resets) == (None, "vfio-pci", 0)

    def test_a_device_that_libvirt_gave_to_the_host_is_taken_again_unless_the_host_uses_it(self, host, function):
        host.hold(ALICE)
        host.ask("enrolled", owner="libvirt", check_firmware=False)
        host.destroy(ALICE)
        host.set_driver(CARD, "amdgpu")
        host.add_child(CARD, "drm", "card1", node="/dev/dri/card1")
        host.open_node("/dev/dri/card1", "Xorg")
        assert ("is open in process" in after_a_look(host).waiting, function.driver) == (True, "amdgpu")
        host.let_go()
        assert (after_a_look(host).state, function.driver) == ("clean", "vfio-pci")
        host.set_driver(CARD, "amdgpu")
        assert (after_a_look(host).state, function.driver) == ("dirty", "amdgpu")


class TestServiceVm:
    """QEMU is a script here. tests/guest boots a real one."""

    @pytest.fixture
    def enrol(self, host, tmp_path, monkeypatch):
        host.add(rom=None).rom = b""
        monkeypatch.setattr(service_vm.platform, "machine", lambda: "x86_64")
        monkeypatch.setattr(service_vm, "_emulator", lambda: str(tmp_path / "qemu"))
        image = script(tmp_path / "a,readonly=off", "")

        def with_image_that(body, **request):
            script(tmp_path / "qemu", f"printf '%s\\n' \"$@\" > {tmp_path}/given; echo $$ > {tmp_path}/pid; {body}")
            host.ask("enrolled", owner="libvirt", steps=[{"service_vm": {"image": image, "timeout": 2}}], **request)

        return with_image_that

    def reporting(self, version):
        line = json.dumps({**YES, "firmware": {"vbios": version}})
        return f"printf 'BdsDxe\\r\\n\\033[2J%s\\r\\n' '{line}'; exec sleep 600"

    def test_it_has_the_device_without_its_rom_no_network_and_an_image_that_it_cannot_write(
        self, host, enrol, tmp_path
    ):
        enrol(self.reporting("96.00"))
        assert host.scrub()["firmware"] == {"result": "matched", "evidence": {"vbios": "96.00"}}
        given = (tmp_path / "given").read_text().splitlines()
        assert f"vfio-pci,host={CARD},bus=upstream,rombar=0" in given
        assert f"if=virtio,snapshot=on,file={tmp_path}/a,,readonly=off" in given
        assert (given[given.index("-nic") + 1], has_ended(tmp_path / "pid")) == ("none", True)

    @pytest.mark.parametrize(
        ("body", "message"),
        [
            ("echo panic >&2", "gave no verdict: panic"),
            ("exec sleep 600", "did not end in 2 s"),
            ("exec yes no | tr -d '\\n'", "gave no verdict"),
            (SAY_YES, "vbios was 96.00, and is none that can be read"),
        ],
    )
    def test_silence_noise_and_missing_evidence_are_failures(self, host, enrol, body, message):
        enrol(self.reporting("96.00"))
        enrol(body)
        entry = after_a_look(host)
        assert (entry.state, message in entry.reason) == ("quarantined", True)

    def test_an_image_that_reports_no_firmware_is_refused_at_enrolment(self, enrol):
        with pytest.raises(AccelError, match="firmware: unchecked"):
            enrol(SAY_YES)

    def test_a_drive_is_not_given_to_it(self, host, enrol):
        host.write(f"sys/bus/pci/devices/{CARD}/class", "0x010802")
        with pytest.raises(AccelError, match="before anyone has allowed a drive to be erased"):
            enrol(self.reporting("1"))
