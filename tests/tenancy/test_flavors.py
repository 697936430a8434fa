import re

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.cloud import GPU, INTEL, SECOND_GPU, XILINX
from tests.support.whole_cloud import SIZE

pytestmark = pytest.mark.xdist_group("nova")

BITSTREAM = "3f0f4b1c-6f52-4d0e-9d5b-0a1c2f6e8b77"


def specs_of(cloud, name):
    return next(
        (each["extra_specs"] for each in cloud.nova.call("GET", "/flavors/detail")["flavors"] if each["name"] == name),
        None,
    )


def test_one_flavor_gets_devices_of_both_owners_and_a_change_leaves_its_guest_the_old_profile(cloud):
    flavor = {"name": "mixed", "devices": ["h100", "intel", {"name": "xilinx", "traits": "CUSTOM_PCI_XILINX"}], **SIZE}
    assert (cloud.call("accelerator_flavor", True, **flavor)["changed"], specs_of(cloud, "mixed")) == (True, None)
    first, second = (cloud.call("accelerator_flavor", **flavor) for _ in range(2))
    assert (first["changed"], second["changed"], specs_of(cloud, "mixed")) == (True, False, first["extra_specs"])
    guest = cloud.boot("mixed")
    assert cloud.hostdevs[guest["id"]] in ([GPU, INTEL, XILINX], [SECOND_GPU, INTEL, XILINX])
    changed = cloud.call("accelerator_flavor", name="mixed", devices="intel")["extra_specs"]
    assert ([*specs_of(cloud, "mixed")], changed != first["extra_specs"]) == (["accel:device_profile"], True)
    assert {each["profile"] for each in cloud.requests()} == {first["profile"]["name"]}


def test_traits_of_novas_devices_go_into_an_alias_that_nova_serves(cloud):
    assert specs_of(cloud, "hopper") == {"pci_passthrough:alias": "h100+CUSTOM_GPU_NVIDIA_2330:2"}
    assert cloud.hostdevs[cloud.boot("hopper")["id"]] == [GPU, SECOND_GPU]


def test_an_operators_flavor_keeps_its_other_specs_and_too_many_devices_get_a_warning(cloud):
    cloud.nova.flavor("theirs", {"hw:watchdog_action": "reset"})
    result = cloud.call("accelerator_flavor", name="theirs", devices={"name": "xilinx", "count": "2"})
    assert specs_of(cloud, "theirs") == {"hw:watchdog_action": "reset", **result["extra_specs"]}
    assert (len(result["profile"]["groups"]), result["warnings"]) == (2, ["theirs: no host seems to have 2 of xilinx."])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"devices": "h10"}, "h10: Placement has no device of this entry"),
        ({"devices": {"name": "h100", "traits": "CUSTOM_GPU_NVIDA"}}, "none of its devices has CUSTOM_GPU_NVIDA"),
        ({"devices": {"name": "h100", "traits": "CUSTOM_FPGA_INTEL"}}, "none of its devices has"),
        ({"devices": {"name": "h100", "bitstream": BITSTREAM}}, "Nova cannot load a bitstream"),
        ({"devices": {"name": "intel", "bitstream": BITSTREAM}}, "Cyborg would ignore the bitstream"),
        ({"devices": {"name": "xilinx", "traits": "CUSTOM_FPGA_XILINX"}}, "Cyborg fails every request"),
        ({"devices": "h100", "aliases": ["a100"]}, "Nova's API lacks the alias h100"),
        ({"name": "gpu", "devices": "intel", "vcpus": 2}, "it has another size"),
        ({"devices": "h100", **dict.fromkeys(SIZE)}, "Nova has no such flavor"),
    ],
)
def test_a_flavor_that_would_not_get_what_it_declares_is_refused(site, options, message):
    with pytest.raises(AccelError, match=re.escape(message)):
        site.call("accelerator_flavor", **{"name": "refused", **SIZE, **options})
    assert (specs_of(site, "refused"), specs_of(site, "gpu")) == (None, {"pci_passthrough:alias": "h100:1"})


def test_an_entry_of_the_vendors_fpga_driver_gets_its_bitstream_and_one_with_two_owners_is_refused(site):
    root = site.placement.call("POST", "/resource_providers", {"name": "fpga01"})["uuid"]
    path = f"/resource_providers/{root}"
    inventories = {"resource_provider_generation": 0, "inventories": {"FPGA": {"total": 1}}}
    site.placement.call("PUT", f"{path}/inventories", inventories)
    traits = ["CUSTOM_ACCEL_PROFILE_ALVEO", "CUSTOM_ACCEL_PROFILE_H100", "CUSTOM_ACCEL_PROFILE_INTEL"]
    for trait in traits:
        site.placement.call("PUT", f"/traits/{trait}")
    site.placement.call("PUT", f"{path}/traits", {"resource_provider_generation": 1, "traits": traits})
    try:
        made = site.call("accelerator_flavor", name="alveo", devices={"name": "alveo", "bitstream": BITSTREAM}, **SIZE)
        for name, message in {"h100": "Nova has it on some hosts", "intel": "as CUSTOM_PCI and as FPGA"}.items():
            with pytest.raises(AccelError, match=message):
                site.call("accelerator_flavor", name="refused", devices=name, **SIZE)
    finally:
        site.placement.call("DELETE", path)
    assert made["profile"]["groups"] == [
        {"resources:FPGA": "1", f"trait:{traits[0]}": "required", "accel:bitstream_id": BITSTREAM}
    ]
