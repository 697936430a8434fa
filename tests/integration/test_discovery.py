"""bmc_info on captures of real BMCs, and on trees with the mistakes that BMCs make."""

from collections import Counter
from contextlib import ExitStack

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.redfish.https import make_tls, serve
from lab.redfish.service import ROOT, RedfishError, Service, collection, link, resource
from lab.redfish.world import World
from tests.support.services import call


@pytest.fixture
def replay(tmp_path):
    with ExitStack() as stack:

        def start(documents):
            service = Service(World(), "capture")
            served = {path.rstrip("/"): each for path, each in documents.items() if "/Session" not in path}
            service.documents = lambda: served
            address = stack.enter_context(serve(service, make_tls(tmp_path / "ca.pem")))
            return {
                "address": address,
                "username": "root",
                "password": service.password,
                "ca_path": str(tmp_path / "ca.pem"),
            }

        yield start


H100_SERIALS = [f"165292300{n}" for n in (3067, 4435, 4252, 4442, 3447, 3973, 3348, 1497)]
REAL = {
    "bluefield3-bmc": ("Bluefield", [("dpu", "MT2423600ANG")]),
    "dell-r750-2x-bluefield3": ("System.Embedded.1", [("dpu", "MT2328XZ1GA3"), ("dpu", "MT2328XZ17WR")]),
    "hpe-dl385-bluefield2": ("1", [("dpu", "MT2246XZ0908")]),
    # Each GPU is there four times. The FPGA is the baseboard's, and the DPU shows only by its PCI ids.
    "nvidia-dgx-h100": ("DGX", [*(("gpu", serial) for serial in H100_SERIALS), ("fpga", None), ("dpu", None)]),
    # The two GPUs of a module have its serial number.
    "nvidia-gb300": ("System_0", [*[("gpu", "1653125055750"), ("gpu", "1653125034712")] * 2, ("dpu", "MT2502602V6X")]),
    "nvidia-gh200": ("System_0", [("gpu", "1640124000234"), ("gpu", "1640124000373"), ("fpga", None)]),
    "bluefield3-bmc-23.10": ("Bluefield", [("dpu", "MT2328XZ185R")]),
    "dmtf-public-smartnic": ("437XR1138R2", [("dpu", "637XR7568R4"), ("fpga", None)]),
    "dmtf-public-rackmount1": ("437XR1138R2", [("fpga", None)]),
}


def found(result):
    return Counter((device["kind"], device["serial"]) for device in result["devices"])


@pytest.mark.parametrize("name", REAL)
def test_each_accelerator_of_a_real_machine_is_listed_once(capture, replay, name):
    result = call("bmc_info", **replay(capture(name)))
    system, devices = REAL[name]
    assert (result["system"]["path"].rstrip("/"), found(result)) == (f"{ROOT}/Systems/{system}", Counter(devices))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bluefield3-bmc", {"version": "bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod", "mode": "dpu"}),
        ("bluefield3-bmc-23.10", {"version": "DOCA_2.5.0_BSP_4.5.0_Ubuntu_22.04-1.20231120.prod", "mode": "dpu"}),
        ("dmtf-public-smartnic", {"fitted": ["637XR7568R4"]}),
    ],
)
def test_a_real_card_reads_as_ready(capture, replay, name, options):
    result = call("nested_device", **replay(capture(name)), server="a", name="dpu0", boot_timeout=1, **options)
    assert (result["changed"], result["ready"]) == (False, True)


def test_a_real_idracs_firmware_is_found_by_name(capture, replay):
    bmc = replay(capture("dell-r750-2x-bluefield3"))
    assert not call("bmc_firmware", **bmc, server="a", component="bios", version="1.13.2", image="http://a/b")[
        "changed"
    ]


def server(name="A", devices=(), adapters=(), processors=()):
    system, chassis = f"{ROOT}/Systems/{name}", f"{ROOT}/Chassis/{name}"
    documents = {
        **resource(
            system,
            "ComputerSystem",
            Bios=link("/x"),
            Processors=link(f"{system}/P"),
            Links={"Chassis": [link(chassis)]},
        ),
        **resource(chassis, "Chassis", PCIeDevices=link(f"{chassis}/D"), NetworkAdapters=link(f"{chassis}/N")),
    }
    for path, members in ((f"{chassis}/D", devices), (f"{chassis}/N", adapters), (f"{system}/P", processors)):
        documents |= collection(path, "Any", [f"{path}/dead", *(f"{path}/{n}" for n in range(len(members)))])
        for n, member in enumerate(members):
            documents |= resource(f"{path}/{n}", "Any", **member)
    return documents


def bmc(*servers):
    documents = {path: each for one in servers for path, each in one.items()}
    for kind in ("Systems", "Chassis"):
        documents |= collection(
            f"{ROOT}/{kind}", "Any", [path for path in documents if path.rpartition("/")[0] == f"{ROOT}/{kind}"]
        )
    return documents


def pcie(vendor, device, **properties):
    function = {
        "@odata.id": "/f",
        "Id": "0",
        "VendorId": vendor,
        "DeviceId": device,
        "DeviceClass": "DisplayController",
    }
    return {"PCIeFunctions": [function], **properties}


BLUEFIELD = {"Model": "BlueField-3", "SerialNumber": "MT1"}
TREES = {
    "placeholder serials": (
        {"devices": [{"Model": "BlueField-2", "SerialNumber": each} for each in ("N/A", "N/A", "0000000", "  ")]},
        [("dpu", None)] * 4,
    ),
    "a serial in two spellings": (
        {"devices": [BLUEFIELD], "adapters": [{**BLUEFIELD, "SerialNumber": " mt1 "}]},
        [("dpu", "MT1")],
    ),
    "a serial on the linked adapter only": (
        {
            "devices": [{"Name": "BlueField"}],
            "adapters": [
                {"SerialNumber": "MT1", "Controllers": [{"Links": {"PCIeDevices": [link(f"{ROOT}/Chassis/A/D/0")]}}]}
            ],
        },
        [("dpu", "MT1")],
    ),
    "a link to the wrong card": (
        {
            "devices": [BLUEFIELD],
            "adapters": [
                {
                    **BLUEFIELD,
                    "SerialNumber": "MT2",
                    "Controllers": [{"Links": {"PCIeDevices": [link(f"{ROOT}/Chassis/A/D/0")]}}],
                }
            ],
        },
        [("dpu", "MT1"), ("dpu", "MT2")],
    ),
    "unlinked and anonymous twice": (
        {"devices": [pcie("0x10de", "0x20b5")] * 2, "processors": [{"ProcessorType": "GPU"}] * 2},
        [("gpu", None)] * 2,
    ),
    "two GPUs of one module": (
        {
            "devices": [pcie("0x10de", "0x31c2", SerialNumber="165", UUID=each) for each in ("a-1", "b-2")],
            "processors": [{"ProcessorType": "GPU", "SerialNumber": "165", "UUID": each} for each in ("A-1", "B-2")],
        },
        [("gpu", "165")] * 2,
    ),
    "the same, before they have told their UUIDs": (
        {"processors": [{"ProcessorType": "GPU", "SerialNumber": "165"}] * 2},
        [("gpu", "165")] * 2,
    ),
    "a riser, and a card in it": (
        {"devices": [{"Name": "GPU Riser 1"}], "adapters": [{"Name": "Riser_Slot1_BlueField_3_Card"}]},
        [("dpu", None)],
    ),
    "ids in decimal": ({"devices": [pcie("4318", "9008"), pcie(4139, 1336)]}, [("gpu", None)]),
    "the console and an empty socket": (
        {
            "devices": [pcie("0x1a03", "0x2000", Name="Onboard GPU")],
            "processors": [{"ProcessorType": "GPU", "Status": {"State": "Absent"}}],
        },
        [],
    ),
    "wrong types": (
        {
            "devices": [{**BLUEFIELD, "Status": "OK", "Links": [], "PCIeFunctions": 7, "Manufacturer": 1}],
            "adapters": [{"Controllers": [None], "Model": []}],
        },
        [("dpu", "MT1")],
    ),
}


@pytest.mark.parametrize("name", TREES)
def test_wrong_data(replay, name):
    parts, expected = TREES[name]
    assert found(call("bmc_info", **replay(bmc(server(**parts))))) == Counter(expected)


@pytest.mark.parametrize("told_by", ["chassis", "adapter", "both"])
def test_each_dpu_of_a_tray_is_found_in_its_riser(replay, told_by):
    documents = server()
    for slot in (1, 2):
        name = f"Riser_Slot{slot}_BlueField_3_Card"
        chassis, card = f"{ROOT}/Chassis/{name}", {"Model": "BlueField-3 DPU", "SerialNumber": f"MT{slot}"}
        adapters = [] if told_by == "chassis" else [f"{chassis}/N/{name}"]
        label = {"Model": "GB200 NVL"} if told_by == "adapter" else card
        documents |= resource(chassis, "Any", ChassisType="Component", NetworkAdapters=link(f"{chassis}/N"), **label)
        documents |= collection(f"{chassis}/N", "Any", adapters) | resource(f"{chassis}/N/{name}", "Any", **card)
        documents |= resource(f"{ROOT}/Chassis/IRoT_BF3_{slot}", "Any", ChassisType="Component", Model="BlueField-3")
    assert found(call("bmc_info", **replay(bmc(documents)))) == {("dpu", "MT1"): 1, ("dpu", "MT2"): 1}


def refuse(machine, monkeypatch, part, *error):
    def read(documents, path, query, read=machine.server._read):
        if path.rstrip("/").endswith(part):
            raise RedfishError(*error)
        return read(documents, path, query)

    monkeypatch.setattr(machine.server, "_read", read)


@pytest.mark.parametrize("part", ["Systems", "Chassis", "PCIeDevices"])
@pytest.mark.parametrize(("module", "options"), [("bmc_info", {}), ("server_cards", {"server": "gpu01"})])
def test_a_password_that_must_be_changed_is_named(machine, monkeypatch, part, module, options):
    refuse(machine, monkeypatch, part, 403, "PasswordChangeRequired", "No.")
    with pytest.raises(AccelError, match="until that password is changed"):
        call(module, **machine.bmcs["gpu01"], **options)


def test_a_bmc_that_cannot_list_its_systems_is_not_an_empty_one(machine, monkeypatch):
    refuse(machine, monkeypatch, "Systems", 500, "InternalError", "No.")
    with pytest.raises(AccelError, match="Systems with HTTP 500"):
        call("bmc_info", **machine.bmcs["gpu01"])


def test_a_neighbours_card_behind_the_same_bmc_is_not_this_servers(replay):
    options = replay(bmc(server("A", [BLUEFIELD]), server("B", [{**BLUEFIELD, "SerialNumber": "MT2"}])))
    everything = call("bmc_info", **options)
    assert (everything["system"], len(everything["systems"]), len(everything["devices"])) == (None, 2, 2)
    assert found(call("bmc_info", **{**options, "address": f"{options['address']}{ROOT}/Systems/B"})) == {
        ("dpu", "MT2"): 1
    }
