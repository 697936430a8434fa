import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from tests.support.cloud import GPU, INTEL, SECOND_GPU, XILINX

pytestmark = pytest.mark.xdist_group("nova")


def test_a_device_leaves_cyborg_scrubbed_and_its_neighbour_keeps_its_guest(site):
    site.delete(site.boot("xilinx"))
    site.call("accelerator_flavor", name="xilinx", devices="intel")
    guest = site.boot("xilinx")
    site.succeed("decommission", accel_decommission="gpu01", accel_decommission_devices="xilinx")
    assert (site.host.cards[XILINX].memory[:16], [*site.cyborgs()]) == (bytes(16), [INTEL])
    assert paths.managed_addresses() == {GPU, SECOND_GPU, INTEL}
    assert site.nova.act(guest, "reboot", {"type": "HARD"})["status"] == "ACTIVE"
