"""Each host module with `ansible -m` and `key=value`, on the guest as its first run left it."""

import json

import pytest

from lab.environment import INVENTORY
from lab.guest import qemu
from lab.story import DEVICE
from tests.support.programs import ACTION_GROUPS, ansible

pytestmark = pytest.mark.xdist_group("guest")

# The arguments, and a part of the result.
CALLS = {
    "cyborg_info": ("config_dir=/etc/cyborg/cyborg.conf.d", '"has_config_dir": false'),
    # The guest has no FPGA, so only the refusal can be seen.
    "fpga_image": (f"devices={DEVICE} image=/etc/hostname", "neither a GBS nor an xclbin"),
    "kernel_iommu": ("server=gpu01", '"changed": false'),
    "nova_info": ("config_dir=/etc/nova/nova.conf.d", "device_spec"),
    "pci_info": ("match=vendor_id=1af4,device_id=1110", f'"address": "{DEVICE}"'),
    "scrub": (f"devices={DEVICE} state=unheld", '"changed": false'),
    "scrub_info": ("records=1", '"open": true'),
    "vfio_binding": (f"devices={','.join(qemu.ACCELERATORS)}", '"changed": false'),
    "virtual_functions": (f"devices={qemu.SRIOV_DRIVE} count=2", '"changed": false'),
}


@pytest.mark.parametrize("module", ACTION_GROUPS["host"])
def test_a_host_module(lab, module, tmp_path):
    arguments, expected = CALLS[module]
    command = ["-i", INVENTORY, "gpu01", "-m", f"acme.accel.{module}", "-a", arguments, "--tree", tmp_path]
    done = ansible(lab.directory, "ansible", *command)
    result = json.dumps(json.loads((tmp_path / "gpu01").read_text()))
    assert (done.returncode == 0, expected in result) == (module != "fpga_image", True), result
