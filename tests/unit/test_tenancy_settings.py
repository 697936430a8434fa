"""What cyborg-agent and Nova's controllers are given, and what keeps them from it."""

import json

import pytest

from ansible_collections.acme.accel.plugins.module_utils.tenancy import flavor
from ansible_collections.acme.accel.plugins.plugin_utils.cyborg_config import agent_settings
from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.ours import pci_settings
from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.quota import DRIVER, quota_settings
from ansible_collections.acme.accel.plugins.plugin_utils.selection import select

FIRST, SECOND = "0000:3b:00.0", "0000:5e:00.0"
FUNCTIONS = [{"address": each, "vendor_id": "10de", "product_id": "2330", "parent": None} for each in (FIRST, SECOND)]
LOGIN = {"placement.username": "nova", "placement.project_name": "service"}


def gpu(address, model="2330"):
    ids = {"vendor_id": "10de", "device_id": model, "traits": [f"CUSTOM_GPU_NVIDIA_{model}"]}
    return {"address": address, "kind": "gpu", "sriov": None, "resource_class": "PGPU", "parts": [], **ids}


def lines(values):
    place = {"file": "theirs.conf", "line": 7, "in_block": False, "templated": False}
    return [
        {**place, "option": option, "key": option, "value": value if isinstance(value, str) else json.dumps(value)}
        for option, value in values.items()
    ]


def agent(theirs=None, novas=None, second_owner="cyborg", installed=True):
    entries = [{"name": "first", "owner": "cyborg"}, {"name": "second", "owner": second_owner}]
    return agent_settings(
        select(entries, [[gpu(FIRST)], [gpu(SECOND)]])["devices"],
        hypervisor="gpu01",
        agent={"installed": installed, "settings": lines(theirs or {})},
        nova={"settings": lines(novas or {}), "functions": FUNCTIONS},
        file="ours.conf",
    )


def test_the_agent_keeps_the_operators_drivers_and_gets_only_cyborgs_devices():
    new = agent({"enabled_drivers": "intel_qat_driver, xilinx_fpga_driver"}, second_owner="nova")
    assert "enabled_drivers = intel_qat_driver,xilinx_fpga_driver,pci_driver\n" in new["text"]
    assert (FIRST in new["text"], SECOND in new["text"], new["problems"]) == (True, False, [])


def test_a_device_that_the_vendors_driver_takes_is_not_offered_a_second_time():
    new = agent({"enabled_drivers": "nvidia_gpu_driver"})
    assert ("passthrough_whitelist" in new["text"], new["problems"]) == (False, [])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"theirs": {"enabled_drivers": "nvidia_gpu_driver"}, "second_owner": "nova"}, "takes every such device"),
        (
            {
                "theirs": {"enabled_drivers": "pci_driver", "device_spec": {"vendor_id": "10de"}},
                "second_owner": "libvirt",
            },
            f"matches {SECOND}, which is another's",
        ),
        ({"theirs": {"device_spec": {"vendor_id": "1d0f"}}}, "would come into force"),
        ({"novas": {"device_spec": {"address": FIRST}}}, f"also matches {FIRST}"),
        ({"theirs": {"enabled_drivers": "{{lookup('pipe','id')}}"}}, "cannot go into"),
        ({"installed": False}, "It has no cyborg-agent"),
    ],
)
def test_a_device_that_two_owners_could_hand_out_is_refused(options, problem):
    (found,) = agent(**options)["problems"]
    assert problem in found


def test_a_flavors_traits_get_an_alias_only_where_a_device_has_them():
    devices = select([{"name": "gpu"}], [[gpu(FIRST), gpu(SECOND, "2331")]])["devices"]
    wanted = [{"name": "gpu", "traits": f"CUSTOM_GPU_NVIDIA_{model}"} for model in ("2331", "20B0")]
    shares = flavor({"name": "big", "devices": wanted}).shares
    aliases = pci_settings(devices, {FIRST: "PGPU", SECOND: "PGPU"}, shares=shares)["alias"]
    assert [(each["name"], each["traits"], each.get("product_id")) for each in aliases] == [
        ("gpu", "CUSTOM_ACCEL_ALIAS_GPU", None),
        ("gpu+CUSTOM_GPU_NVIDIA_2331", "CUSTOM_ACCEL_ALIAS_GPU,CUSTOM_GPU_NVIDIA_2331", "2331"),
    ]


def quota(values):
    return quota_settings(lines(values), file="ours.conf", endpoint_id="abc")


def test_nova_reads_limits_as_it_reads_placement_unless_it_has_a_login_for_them():
    borrowed = quota({**LOGIN, "placement.cafile": "/etc/ssl/cloud.pem"})
    assert borrowed["login"] == {"user": "nova", "project": "service"}
    assert (
        "auth_section = placement\nvalid_interfaces = internal,public\ncafile = /etc/ssl/cloud.pem\n"
        in borrowed["text"]
    )
    own = quota({"oslo_limit.auth_type": "password"})
    assert (own["login"], "auth_section" in own["text"], own["is_theirs"]) == (None, False, False)
    assert quota({"quota.driver": DRIVER})["is_theirs"]


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({**LOGIN, "alias": {"name": "h100"}}, "only with pci_in_placement"),
        ({"quota.driver": DRIVER, "alias": {"name": "h100"}}, "only with pci_in_placement"),
        ({}, "names no user and project"),
        ({**LOGIN, "placement.cafile": "{{ lookup('pipe', 'id') }}"}, "cafile cannot be copied"),
    ],
)
def test_a_controller_that_would_not_enforce_limits_is_refused(values, problem):
    (found,) = quota(values)["problems"]
    assert problem in found
