import hashlib
import os
from contextlib import closing, suppress
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.acme.accel.plugins.module_utils._agent.job import Job
from ansible_collections.acme.accel.plugins.module_utils._agent.methods.fpga import Fpga
from ansible_collections.acme.accel.plugins.module_utils._host.devices import bitstreams, fpgas
from ansible_collections.acme.accel.plugins.module_utils._host.pci import loan
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.fpgas import OTHER_SHELL, SCRUB_ID, SCRUB_LOGIC, TENANT_ID, Alveo, Bench, Pac, gbs, xclbin
from tests.support.host import CARD, SECRET


@pytest.fixture
def bench(host, monkeypatch):
    return Bench(host, monkeypatch)


@pytest.fixture(params=[Pac, Alveo])
def card(request, bench):
    return request.param(bench)


def method(card, bars=(2,)):
    return Fpga({"image": str(card.image), "bars": list(bars)})


def survey(card):
    with closing(Job(Function(CARD))) as job:
        return method(card).survey(job)


def scrub(card, fixed=None):
    fixed = survey(card).fixed if fixed is None else fixed
    with closing(Job(Function(CARD))) as job:
        return method(card).run(job, fixed)


def is_back_unwritten(card):
    return Function(CARD).on_vfio and not loan.is_lent(Function(CARD)) and card.vfio.memory.startswith(SECRET)


def test_it_loads_the_image_then_clears_the_named_bars(card):
    assert method(card).objection(Function(CARD)) is None
    assert not Fpga.is_default(Function(CARD))
    outcome = scrub(card)
    assert (card.logic, card.vfio.zeroed, Function(CARD).on_vfio) == (SCRUB_LOGIC, True, True)
    assert (outcome.verified, outcome.bytes) == ("read back", len(card.vfio.memory))
    sha256 = hashlib.sha256(card.image.read_bytes()).hexdigest()
    assert outcome.details == {"image_sha256": sha256, "image_id": str(SCRUB_ID), "bars": [2]}


def test_a_declared_step_is_enrolled_and_certified(host, card):
    host.ask("enrolled", steps=[{"fpga": {"image": str(card.image), "bars": [2]}}])
    certificate = host.scrub()
    assert (card.vfio.zeroed, certificate["steps"][0]["bars"]) == (True, [2])
    assert "fpga_firmware" in certificate["firmware"]["evidence"]


def test_a_survey_loads_nothing(card):
    assert survey(card).evidence["fpga_firmware"]
    assert card.loads == 0
    assert is_back_unwritten(card)


def test_a_tenants_logic_with_the_images_id_is_replaced(card):
    card.id = SCRUB_ID
    scrub(card)
    assert (card.logic, card.vfio.zeroed) == (SCRUB_LOGIC, True)


def test_a_failed_load_does_not_pass_on_a_forged_id(bench):
    card = Pac(bench)
    card.id, card.fails, card.vfio.decodes = SCRUB_ID, True, True
    with pytest.raises(AccelError, match=r"status 5 .*reconfiguration error"):
        scrub(card)
    assert is_back_unwritten(card)


def test_a_tool_that_fails_with_status_0_does_not_pass(bench):
    card = Alveo(bench)
    bench.host.programs = {"xbutil": None}
    card.unseen, card.vfio.decodes = True, True
    with pytest.raises(AccelError, match=r"xbutil did not load .* status 0 \(ERROR: No device.*reports no id"):
        scrub(card)
    assert is_back_unwritten(card)


def test_an_xrt_that_would_skip_the_load_is_refused(bench):
    card = Alveo(bench)
    fixed = survey(card).fixed
    card.version, card.id, card.vfio.decodes = (2, 14), SCRUB_ID, True
    for attempt in (lambda: survey(card), lambda: scrub(card, fixed)):
        with pytest.raises(AccelError, match=r"xocl 2\.14\.225 would keep a tenant's bitstream"):
            attempt()


def test_an_id_that_xocl_has_before_the_load_proves_nothing(bench):
    card = Alveo(bench)
    fixed = survey(card).fixed
    card.change("xclbinuuid", str(SCRUB_ID))
    with pytest.raises(AccelError, match="would skip the load"):
        scrub(card, fixed)


def test_an_image_for_another_shell_fails(card):
    card.image.write_bytes(card.build(shell=OTHER_SHELL))
    with pytest.raises(AccelError, match=r"Use an image that was built for this shell|Could not program device"):
        scrub(card)
    assert is_back_unwritten(card)


def test_a_card_with_a_port_that_would_keep_its_logic_is_refused(bench):
    card = Pac(bench)
    card.change("ports_num", "2")
    with pytest.raises(AccelError, match="several ports"):
        survey(card)


def test_the_image_is_fixed_at_enrolment(card):
    enrolled = survey(card).fixed
    card.image.write_bytes(card.build(logic=b"maps half"))
    for fixed in (enrolled, {}):
        with pytest.raises(AccelError, match="not the image that it was enrolled with"):
            scrub(card, fixed)
    assert card.loads == 0


def test_the_bytes_that_were_hashed_are_the_bytes_that_are_loaded(card):
    fixed, bind = survey(card).fixed, card.bind
    card.bind = lambda: (card.image.write_bytes(card.build(logic=b"maps half")), bind())
    scrub(card, fixed)
    assert card.logic == SCRUB_LOGIC


def test_an_image_that_maps_no_memory_does_not_pass(card):
    card.image.write_bytes(card.build(logic=b"maps nothing"))
    with pytest.raises(AccelError, match="BAR 2 did not keep a pattern"):
        scrub(card)


def test_a_card_that_leaves_the_bus_in_the_load_fails(card):
    card.after_load = lambda: card.host.write(card.path / "config", b"\xff" * 64)
    with pytest.raises(AccelError, match="left the bus after loading the image"):
        scrub(card)


@pytest.mark.parametrize(
    ("make", "name"), [(Pac, "afu_id"), (Pac, "compat_id"), (Pac, "dfl-port.0"), (Alveo, "ready"), (Alveo, "dev")]
)
def test_a_driver_is_waited_for_but_not_for_ever(bench, make, name):
    card = make(bench)
    card.change(name, delay=2 * fpgas.READY_WAIT)
    with pytest.raises(AccelError, match="did not make it ready in 60 s"):
        scrub(card)
    assert is_back_unwritten(card)
    card.change(name, delay=fpgas.READY_WAIT - 1)
    scrub(card)
    assert card.vfio.zeroed


def test_an_alveo_without_its_management_function_is_not_ready(bench):
    card = Alveo(bench)
    card.change("ready", "0x0")
    with pytest.raises(AccelError, match="needs its management function"):
        survey(card)


def test_evidence_waits_for_the_flash_counter_and_what_comes_with_it(bench):
    card = Pac(bench)
    card.change("sr_root_entry_hash", delay=6)
    assert survey(card).evidence == {
        "fpga_firmware": "0x202000200000237",
        "fpga_bmcfw_version": "0x2000c",
        "fpga_flash_count": "3",
        "fpga_sr_root_entry_hash": "hash not programmed",
        "fpga_sr_canceled_csks": "",
    }


def test_a_tenants_bitstream_does_not_change_the_evidence(card):
    enrolled = survey(card)
    card.id = UUID(int=TENANT_ID.int + 1)
    assert scrub(card, enrolled.fixed).evidence == enrolled.evidence


@pytest.mark.parametrize(
    ("make", "name", "value", "key"),
    [
        (Pac, "flash_count", "5", "fpga_flash_count"),
        (Pac, "flash_count", None, "fpga_flash_count"),
        (Pac, "sr_root_entry_hash", "ab" * 32, "fpga_sr_root_entry_hash"),
        (Pac, "sr_canceled_csks", "0-3", "fpga_sr_canceled_csks"),
        (Alveo, "VBNV", "xilinx_u250_GOLDEN_9", "fpga_firmware"),
        (Alveo, "logic_uuids", "0" * 32, "fpga_shell_id"),
        (Alveo, "bmc_ver", "", "fpga_sc_version"),
    ],
)
def test_changed_or_missing_firmware_does_not_match(bench, make, name, value, key):
    card = make(bench)
    enrolled = survey(card)
    card.change(name, value)
    assert dict(enrolled.evidence.items() - scrub(card, enrolled.fixed).evidence.items()).keys() == {key}


def test_a_card_with_no_counter_is_waited_for_only_at_enrolment(bench):
    card = Pac(bench)
    card.change("flash_count")
    enrolled, started = survey(card), bench.now
    assert scrub(card, enrolled.fixed).evidence == enrolled.evidence
    assert bench.now - started < 10 < started


def test_a_counter_that_cannot_be_read_is_not_left_out_of_the_baseline(bench, monkeypatch):
    read_text = fpgas.read_text
    monkeypatch.setattr(fpgas, "read_text", lambda path: None if path.name == "flash_count" else read_text(path))
    with pytest.raises(AccelError, match="its flash_count cannot be read"):
        survey(Pac(bench))


@pytest.mark.parametrize(
    ("make", "spoil", "bars", "objection"),
    [
        (Pac, lambda card: card.image.write_bytes(xclbin()), [2], "needs the driver xocl"),
        (Alveo, lambda card: card.image.write_bytes(gbs()), [2], "needs the driver dfl-pci"),
        (
            Alveo,
            lambda card: card.host.write(card.path / "modalias", "pci:v000010EEd00005004sv0sd0bc12sc00i00"),
            [2],
            "not for this function",
        ),
        (Pac, lambda card: card.host.programs.clear(), [2], "fpgaconf is not installed"),
        (Alveo, lambda card: card.host.programs.clear(), [2], "xrt-smi is not installed"),
        (Pac, lambda card: card.image.unlink(), [2], "is not a file on the host"),
        (Pac, lambda card: (card.image.unlink(), os.mkfifo(card.image)), [2], "is not a file on the host"),
        (Pac, lambda card: os.truncate(card.image, bitstreams.LARGEST + 1), [2], "larger than 512 MiB"),
        (Pac, lambda card: None, [0, 2], "BAR 0 holds the card's management registers"),
        (Alveo, lambda card: None, [4], "BAR 4 is not prefetchable memory"),
    ],
)
def test_objections_are_found_without_touching_the_card(bench, make, spoil, bars, objection):
    card = make(bench)
    spoil(card)
    assert objection in (method(card, bars).objection(Function(CARD)) or "")
    assert bench.host.ran == []


BAD_IMAGES = [
    (b"", "neither a GBS nor an xclbin"),
    (b"\x7fELF" * 200, "neither a GBS nor an xclbin"),
    (gbs()[:18], "cut short"),
    (gbs()[:60], "cut short"),
    (gbs(logic=b""), "cut short"),
    (gbs(metadata=b"{"), "no metadata"),
    (gbs(metadata=b"[" * 100_000), "no metadata"),
    (gbs(metadata=b'{"afu-image": []}'), "no metadata"),
    (gbs(uuid=7), "no metadata"),
    (gbs(uuid=UUID(int=0)), "id of zeros"),
    (xclbin()[:400], "cut short"),
    (xclbin()[:-1], "cut short"),
    (xclbin(uuid=UUID(int=0)), "id of zeros"),
    (xclbin(mode=0), "would not reprogram"),
    (xclbin(section=6), "would not reprogram"),
    (xclbin(logic=b""), "would not reprogram"),
]


@pytest.mark.parametrize(("content", "cause"), BAD_IMAGES, ids=[cause for _, cause in BAD_IMAGES])
def test_a_bad_image_is_named_with_its_fault(content, cause):
    with pytest.raises(AccelError, match=f"^/srv/image .*{cause}"):
        bitstreams.parse("/srv/image", content)


@given(st.sampled_from([gbs(), xclbin()]), st.integers(0, 500), st.binary(max_size=8), st.integers(0, 600))
def test_a_damaged_image_is_refused_or_has_an_id(good, offset, damage, length):
    with suppress(AccelError):
        assert bitstreams.parse("/srv/image", (good[:offset] + damage + good[offset + len(damage) :])[:length]).id.int
