import json
import struct
from pathlib import Path

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent.job import Job
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import nvidia
from ansible_collections.acme.accel.plugins.module_utils._agent.methods.base import OWN_WORD
from ansible_collections.acme.accel.plugins.module_utils._agent.methods.nvidia import Nvidia
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._host.pci import bus
from ansible_collections.acme.accel.plugins.module_utils._host.pci.groups import BusyError
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support import libcuda
from tests.support.host import ALICE, CARD, OTHER_CARD, SECRET

TOOL = Path(__file__).parents[1] / "support/nvidia_gpu_tools.py"
BRIDGE, AUDIO = "0000:00:01.0", "0000:01:00.1"
METHOD = Nvidia({"tool": str(TOOL)})
BASELINES = {
    "T4": {"ecc": "enabled"},
    "A100": {"ecc": "enabled", "mig": "disabled"},
    "H100": {"ecc": "enabled", "cc": "off", "ppcie": "off"},
    "B200": {"ecc": "enabled", "cc": "off"},
}
USUAL = {"ecc": True, "mig": False, "cc": "off", "ppcie": "off"}


def config_space(registers):
    config = bytearray(4096)
    for offset, value in registers.items():
        struct.pack_into("<I", config, offset, value)
    return bytes(config)


# Capabilities where an H100 has them: power, PCI Express; latency tolerance, a resizable BAR, SR-IOV.
WIRED = {0: 0x233010DE, 0x34: 0x40, 0x40: 0x6001, 0x60: 0x10, 0x100: 0x12C10019, 0x12C: 0x13410018}
WIRED |= {0x134: 0x25010015, 0x13C: 0x0822, 0x250: 0x10010}
SET_UP = {4: 6, 0x10: 0xA0000000, 0x18: 0xC, 0x1C: 0x2000, 0x68: 0x593F, 0x130: 0x1003, 0x13C: 0x1122, 0x274: 0xB000}
AT_RESET, CONFIGURED = config_space(WIRED), config_space(WIRED | SET_UP)


class Gpu:
    def __init__(self, host):
        self.host = host
        self.file = host.root / "gpu.json"
        self.file.write_text("{}")
        self.set(name="H100", modes=USUAL, pending={}, fault=None, dirty=True, resets=0, written=[])
        self.set(devices=str(host.device().parent), config_at_reset=AT_RESET.hex(), config_at_sleep=CONFIGURED.hex())

    def __getitem__(self, key):
        return json.loads(self.file.read_text())[key]

    def set(self, **changes):
        self.file.write_text(json.dumps(json.loads(self.file.read_text()) | changes))

    def plug(self, address, ids="10de:2330", pci_class="0302", under=BRIDGE, **options):
        self.host.add(address, ids, pci_class, config=CONFIGURED, **{"power/control": "auto"}, **options)
        place = self.host.root / "sys/devices/pci0000:00" / under / address
        place.parent.mkdir(parents=True, exist_ok=True)
        self.host.device(address).rename(place)
        self.host.device(address).symlink_to(place)

    def scrub(self, **baseline):
        return METHOD.run(Job(Function(CARD)), {"modes": BASELINES[self["name"]] | baseline})


@pytest.fixture
def gpu(host, monkeypatch):
    host.add(BRIDGE, "1000:c030", "0604", driver="pcieport")
    gpu = Gpu(host)
    # Whatever this checkout's permissions are.
    monkeypatch.setattr(nvidia, "unsafe_file", lambda path: None)
    gpu.plug(CARD)
    monkeypatch.setenv("GPU_STATE", str(gpu.file))
    monkeypatch.setattr(bus, "TIME_TO_RETURN", 0)
    return gpu


@pytest.mark.parametrize("name", BASELINES)
def test_a_card_is_cleared_on_its_own_word_and_no_mode_is_written_needlessly(gpu, name):
    gpu.set(name=name)
    assert METHOD.survey(Job(Function(CARD))).fixed == {"modes": BASELINES[name]}
    gpu.set(dirty=True, resets=0)
    outcome = gpu.scrub()
    assert (outcome.verified, outcome.bytes, outcome.details["modes"]) == (OWN_WORD, None, BASELINES[name])
    assert (gpu["dirty"], gpu["resets"], gpu["written"]) == (False, 1, [])


def test_the_survey_sees_a_mode_that_was_pending(gpu):
    gpu.set(pending={"cc": "on"})
    assert METHOD.survey(Job(Function(CARD))).fixed == {"modes": BASELINES["H100"] | {"cc": "on"}}


@pytest.mark.parametrize(
    ("name", "left", "pending"),
    [
        ("A100", {"ecc": False, "mig": True}, {}),
        ("A100", {}, {"mig": True}),
        ("H100", {"cc": "on", "ecc": False}, {}),
        ("H100", {"ppcie": "on"}, {}),
        ("B200", {"cc": "devtools"}, {}),
    ],
)
def test_a_tenants_modes_are_put_back(gpu, name, left, pending):
    gpu.set(name=name, modes=USUAL | left, pending=pending)
    details = gpu.scrub().details
    assert (gpu["modes"], gpu["pending"], gpu["dirty"]) == (USUAL, {}, False)
    assert details["modes_found"] != details["modes"]


def test_a_confidential_card_is_seen_clear_and_made_confidential_again(gpu):
    gpu.set(modes=USUAL | {"cc": "on"})
    gpu.scrub(cc="on")
    assert (gpu["modes"], gpu["written"], gpu["dirty"]) == (USUAL | {"cc": "on"}, ["cc", "cc"], False)


def test_a_mode_that_does_not_go_back_fails(gpu):
    gpu.set(name="A100", modes=USUAL | {"mig": True}, fault="modes stick")
    with pytest.raises(AccelError, match="mig mode stays enabled"):
        gpu.scrub()


def test_a_baseline_that_the_tool_cannot_set_fails(gpu):
    with pytest.raises(AccelError, match="ecc mode was disabled at enrolment"):
        gpu.scrub(ecc="disabled")


def test_no_baseline_is_no_pass(gpu):
    with pytest.raises(AccelError, match="no baseline"):
        METHOD.run(Job(Function(CARD)), {})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cannot clear", "Clearing memory not supported"),
        ("no bridge", "upstream bridge is not accessible"),
        ("link stays down", "Link failed to train"),
        ("unknown card", "Unknown Nvidia device"),
        ("selects nothing", "did not select this card"),
        ("reset goes nowhere", "the bus reset did not reach it"),
        ("leaves the bus", "has not come back"),
        ("clear never ends", "memory_clear_finished"),
        ("other wording", "did not say what the ecc mode is"),
    ],
)
def test_what_the_tool_lets_pass_is_a_failure(gpu, fault, cause):
    gpu.set(fault=fault)
    with pytest.raises(AccelError, match=cause) as failure:
        gpu.scrub()
    assert not isinstance(failure.value, BusyError)


def test_waking_the_card_does_not_pass_for_a_reset(gpu):
    gpu.set(fault="reset goes nowhere")
    with pytest.raises(AccelError, match="did not reach it"):
        gpu.scrub()
    assert Function(CARD).attribute("power/control") == "auto"


def test_another_card_whose_address_contains_this_ones_is_not_reset(gpu):
    gpu.plug(f"1{CARD}", under="10000:00:02.0")
    with pytest.raises(AccelError, match="did not select this card"):
        gpu.scrub()
    assert gpu["resets"] == 0


def test_every_function_on_the_bus_gets_its_configuration_back(gpu, host):
    gpu.plug(AUDIO, "10de:22ba", "0403")
    gpu.scrub()
    assert [(host.device(each) / "config").read_bytes() for each in (CARD, AUDIO)] == [CONFIGURED] * 2


@pytest.mark.parametrize(("deaf_at", "cause"), [(0x0C, "takes no write"), (0x13C, "did not take its configuration")])
def test_a_register_that_ignores_writes_fails(gpu, monkeypatch, deaf_at, cause):
    write = bus._write
    monkeypatch.setattr(bus, "_write", lambda function, at, value: at == deaf_at or write(function, at, value))
    with pytest.raises(AccelError, match=cause):
        gpu.scrub()


@pytest.mark.parametrize(
    ("options", "held", "use"),
    [
        ({}, True, f"held by guest {ALICE}"),
        ({"driver": "nvme"}, False, "on nvme"),
        ({"sriov_numvfs": 2}, False, "split"),
    ],
)
def test_it_waits_for_a_neighbour_that_is_in_use(gpu, host, options, held, use):
    gpu.plug(AUDIO, "10de:22ba", "0403", **options)
    gpu.set(fault="unknown card")  # Any call of the tool would now end in another error.
    if held:
        host.hold(ALICE, AUDIO)
    with pytest.raises(BusyError, match=f"{AUDIO}, which is {use}"):
        gpu.scrub()


def test_a_neighbour_that_is_taken_meanwhile_stops_the_next_reset(gpu, host):
    gpu.plug(AUDIO, "10de:22ba", "0403")
    with bus.awake(Function(CARD)):
        host.hold(ALICE, AUDIO)
        with pytest.raises(BusyError), bus.proven_reset(Function(CARD)):
            pytest.fail("the reset went ahead")


def test_a_guest_under_another_bridge_is_no_reason_to_wait(gpu, host):
    gpu.plug(OTHER_CARD, under="0000:00:02.0")
    host.hold(ALICE, OTHER_CARD)
    gpu.scrub()
    assert gpu["resets"] == 1


@pytest.mark.parametrize(
    ("options", "default", "objection"),
    [
        ({"ids": "10de:1db4"}, True, "before Turing"),
        ({"under": ""}, True, "no bridge of its own"),
        ({"ids": "1002:74a1"}, False, "not a whole NVIDIA GPU"),
        ({"ids": "10de:22a3", "pci_class": "0680"}, False, "not a whole NVIDIA GPU"),
    ],
)
def test_it_objects_to_a_card_that_it_cannot_clear(gpu, options, default, objection):
    gpu.plug(OTHER_CARD, **options)
    assert objection in str(METHOD.objection(Function(OTHER_CARD)))
    assert Nvidia.is_default(Function(OTHER_CARD)) == default


def test_it_objects_to_a_bridge_on_the_cards_bus(gpu):
    gpu.plug("0000:01:01.0", "1000:c030", "0604", driver=None)
    assert "no bridge of its own" in str(METHOD.objection(Function(CARD)))


def test_it_objects_to_a_host_that_cannot_run_the_tool(gpu, host):
    host.write("sys/kernel/security/lockdown", "[none] integrity confidentiality")
    assert METHOD.objection(Function(CARD)) is None
    assert "install NVIDIA's gpu-admin-tools" in Nvidia({"tool": str(host.root / "absent")}).objection(Function(CARD))
    host.write("sys/kernel/security/lockdown", "none [integrity] confidentiality")
    assert "lockdown" in METHOD.objection(Function(CARD))


def test_by_default_an_h100_gets_both_steps_once_its_neighbour_is_free(host, gpu, monkeypatch, tmp_path):
    monkeypatch.setattr(nvidia, "DEFAULT_TOOL", str(TOOL))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libcuda.build(tmp_path)))
    memory = host.write("memory", SECRET * (libcuda.TOTAL // len(SECRET)))
    monkeypatch.setenv("GPU_MEMORY", str(memory))
    host.probe_as_the_kernel_does(monkeypatch)
    host.cards[CARD].rom = b""
    host.ask("enrolled", owner="libvirt")
    gpu.set(modes=USUAL | {"ecc": False}, dirty=True)
    gpu.plug(AUDIO, "10de:22ba", "0403", driver="snd_hda_intel")
    Keeper(CARD, None).look()
    assert (host.entry().state, host.cards[CARD].resets, AUDIO in host.entry().waiting) == ("dirty", 0, True)

    host.set_driver(AUDIO, "vfio-pci")
    Keeper(CARD, None).look()
    (certificate,) = report(1)[0]["certificates"]
    steps = [(step["method"], step["verified"]) for step in certificate["steps"]]
    assert steps == [("nvidia", OWN_WORD), ("cuda", "read back")]
    assert (gpu["modes"], sorted(certificate["firmware"]["evidence"])) == (USUAL, ["inforom", "vbios"])
