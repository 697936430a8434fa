from types import SimpleNamespace

import pytest
import pyudev

from ansible_collections.acme.accel.plugins.module_utils._host.libvirt.domain_xml import parse_domain
from ansible_collections.acme.accel.plugins.module_utils._host.pci import binding, guards
from ansible_collections.acme.accel.plugins.module_utils._host.pci.discovery import find_devices
from ansible_collections.acme.accel.plugins.module_utils._host.pci.matching import Match
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, CARD, OTHER_CARD

AUDIO = "0000:01:00.1"


@pytest.fixture
def pci_info(host, monkeypatch):
    def listed(context, subsystem):
        return [SimpleNamespace(sys_name=address) for address in host.cards]

    monkeypatch.setattr(pyudev.Context, "list_devices", listed)
    return lambda **match: {device["address"]: device for device in find_devices(Match(match))[0]}


def test_accelerators_are_listed_and_the_rest_of_the_host_is_not(host, pci_info):
    host.add("0000:1a:00.0", "10de:2330", "0302", sriov_totalvfs=32, numa_node=1)
    host.set_serial("0000:1a:00.0", 0x0102030405060708)
    host.add("0000:2b:00.0", "10ee:5005", "1200", numa_node=-1)
    host.add("0000:3c:00.0", "10de:22a3", "0680")
    host.add("0000:4d:00.0", "144d:a80a", "0108")
    host.add("0000:5e:00.0", "15b3:a2dc", "0200")
    host.add("0000:03:00.0", "102b:0536", "0300")
    host.add("0000:04:00.0", "10de:1cb6", "0300", boot_vga=1)
    host.add("0000:05:00.0", "15b3:1021", "0200")
    devices = pci_info()
    assert [device["kind"] for device in devices.values()] == ["gpu", "fpga", "switch", "nvme", "dpu"]
    assert devices["0000:1a:00.0"] == {
        "address": "0000:1a:00.0",
        "kind": "gpu",
        "vendor_id": "10de",
        "device_id": "2330",
        "driver": "vfio-pci",
        "iommu_group": 10,
        "numa_node": 1,
        "serial": "01-02-03-04-05-06-07-08",
        "sriov": "pf",
        "parent": None,
        "parts": [],
        "resource_class": "PGPU",
        "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_GPU_NVIDIA_2330"],
        "blockers": [],
    }
    assert devices["0000:2b:00.0"]["numa_node"] is None
    assert list(pci_info(vendor="NVIDIA", kind=["gpu", "fpga"])) == ["0000:1a:00.0"]
    assert list(pci_info(serial="0102030405060708")) == ["0000:1a:00.0"]
    assert list(pci_info(vendor="mellanox")) == ["0000:5e:00.0"]
    assert list(pci_info(address="05:00.0")) == ["0000:05:00.0"]


def test_every_attribute_but_the_ids_is_optional(host, pci_info):
    host.add(CARD, "10de:2330", "0302", driver=None, group=None, resource=None, reset=None, rom=None)
    host.add(OTHER_CARD, "10DE:20B5", "0302", group=None, numa_node="", sriov_totalvfs="x", resource="junk", config="")
    devices = pci_info()
    assert [(each["kind"], each["numa_node"], each["iommu_group"], each["serial"]) for each in devices.values()] == [
        ("gpu", None, None, None)
    ] * 2
    assert "no IOMMU group" in devices[CARD]["blockers"][0]


def disk_in_use(host, monkeypatch):
    host.add_child(CARD, "block", "nvme3c0n1", "disk")
    monkeypatch.setattr(guards, "_is_claimed", lambda node: node == "/dev/nvme3n1")


def partition_open(host, _):
    host.add_child(CARD, "block", "nvme93n1", "disk")
    host.write("sys/class/block/nvme93n1/nvme93n1p2/size", 1)
    host.open_node("/dev/nvme93n1p2", "ceph-osd")


def nvidia_open(host, _):
    host.write(f"proc/driver/nvidia/gpus/{CARD}/information", "Model: H100\nDevice Minor: \t 3")
    host.open_node("/dev/nvidia3", "python")


def render_node_open(host, _):
    host.add_child(CARD, "drm", "renderD128", node="/dev/dri/renderD128")
    host.open_node("/dev/dri/renderD128", "Xorg")


def sibling_in_use(host, _):
    host.add(AUDIO, driver="mlx5_core", group=10)
    (host.add_child(AUDIO, "net", "eth1") / "flags").write_text("0x1003")


def attribute(name, value):
    return lambda host, _: host.write(f"sys/bus/pci/devices/{CARD}/{name}", value)


BLOCKERS = {
    "backs /dev/nvme3n1": disk_in_use,
    "ceph-osd": partition_open,
    "python": nvidia_open,
    "Xorg": render_node_open,
    "eth0, which is up": lambda host, _: (host.add_child(CARD, "net", "eth0") / "flags").write_text("0x1003"),
    "part of bond0": lambda host, _: (host.add_child(CARD, "net", "eth0") / "upper_bond0").touch(),
    "another network namespace": lambda host, _: (host.root / f"sys/bus/pci/devices/{CARD}/net").mkdir(),
    "boot console": attribute("boot_vga", 1),
    "is the boot console": lambda host, _: host.write(
        "proc/iomem", "200000-3fffff : 0000:01:00.0\n  300000-32ffff : BOOTFB"
    ),
    "lo, which has an address": lambda host, _: host.add_child(CARD, "net", "lo"),
    "live virtual functions": attribute("sriov_numvfs", 2),
    "chipset": attribute("class", "0x060400"),
    "held by guest": lambda host, _: host.hold(ALICE),
    "is another card": lambda host, _: host.add(OTHER_CARD, group=10),
    "in its IOMMU group, carries eth1": sibling_in_use,
    "no IOMMU group": lambda host, _: (host.root / f"sys/bus/pci/devices/{CARD}/iommu_group").unlink(),
    "pcie_acs_override": lambda host, _: host.write("proc/cmdline", "ro pcie_acs_override=downstream"),
    "unsafe_interrupts": lambda host, _: host.write(
        "sys/module/vfio_iommu_type1/parameters/allow_unsafe_interrupts", "Y"
    ),
}


@pytest.mark.parametrize("blocker", BLOCKERS)
def test_a_blocker_stops_the_whole_binding_before_any_write(host, monkeypatch, blocker):
    host.add(CARD, driver="vendor")
    host.add("0000:00:09.0", driver=None)
    BLOCKERS[blocker](host, monkeypatch)
    with pytest.raises(AccelError, match=blocker):
        binding.bind(["0000:00:09.0", CARD], check_mode=False)
    assert not list(host.root.rglob("driver_override"))


def test_an_idle_card_is_taken_with_its_other_functions_but_not_its_bridge(host):
    host.add(CARD, driver="nouveau", group=7)
    host.add(AUDIO, driver="snd_hda_intel", group=7)
    host.add("0000:00:01.0", pci_class="0604", driver="pcieport", group=7)
    (host.add_child(CARD, "net", "unused0") / "flags").write_text("0x1002")
    result = binding.bind([CARD], check_mode=True)
    assert result["diff"]["after"] == {address: {"driver": "vfio_pci", "at_boot": True} for address in (CARD, AUDIO)}
    assert not list(host.root.rglob("driver_override"))
    assert not (host.root / "etc").exists()


def test_a_bound_card_passes_although_a_guest_has_it(host):
    host.add()
    host.hold(ALICE)
    assert [binding.bind([CARD], check_mode=False)["changed"] for _ in range(2)] == [True, False]


def test_a_probe_that_binds_nothing_is_a_failure(host):
    host.add(driver=None)
    with pytest.raises(AccelError, match="vfio-pci did not take it"):
        binding.bind([CARD], check_mode=False)


def test_every_way_in_which_a_domain_names_a_host_device():
    domain = parse_domain("""<domain><uuid>AB</uuid><devices>
      <hostdev type='pci'><source><address domain='0x0001' bus='0x3b' slot='0x00' function='0x1'/></source>
        <address type='pci' domain='0x0000' bus='0x00' slot='0x05' function='0x0'/></hostdev>
      <interface type='hostdev'><source><address type='pci' bus='0x04' slot='0x00' function='0x0'/></source></interface>
      <disk type='nvme'><source><address domain='0x0000' bus='0x05' slot='0x00' function='0x0'/></source></disk>
      <hostdev type='usb'><source><address bus='1' device='2'/></source></hostdev>
    </devices></domain>""")
    assert (domain.uuid, domain.addresses) == ("ab", {"0001:3b:00.1", "0000:04:00.0", "0000:05:00.0"})
