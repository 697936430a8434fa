"""vGPUs, in a sysfs laid out as the kernel's and NVIDIA's documentation say. tests/guest has real virtual functions."""

import shutil
import subprocess

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import unscrubbed
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._host.pci import sharing
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, CARD

VFS = ["0000:01:00.4", "0000:01:00.5", "0000:01:00.6"]


def share(count, vgpu_type=None, check_mode=False):
    return sharing.share([CARD], sharing.Share(count, vgpu_type), check_mode)


def boot(host):
    host.programs["sh"]("-c", (sharing.SCRIPTS / f"{CARD}.sh").read_text())


@pytest.fixture
def mdev(host):
    host.add(ids="10de:1eb8", pci_class="0302", driver="nvidia")
    offer = host.write(f"sys/bus/pci/devices/{CARD}/mdev_supported_types/nvidia-230/name", "GRID T4-4Q").parent

    def shell(*arguments):
        # A file keeps only its last write, where the kernel acts on each.
        subprocess.run(["sh", "-c", arguments[1].replace(" > ./mdev", " >> ./mdev")], check=True, timeout=20)
        for uuid in (offer / "create").read_text().split() if (offer / "create").exists() else []:
            (offer / "devices" / uuid).mkdir(parents=True)
            (host.device() / uuid).mkdir(exist_ok=True)
        (offer / "create").unlink(missing_ok=True)

    host.programs["sh"] = shell
    return offer


@pytest.fixture
def per_vf(host):
    host.add(ids="10de:26b9", pci_class="0302", driver="nvidia", sriov_totalvfs=3)
    for number, address in enumerate(VFS):
        attributes = {
            "nvidia/current_vgpu_type": 0,
            "nvidia/creatable_vgpu_types": "ID    : vGPU Name\n1150  : NVIDIA L40S-12Q",
        }
        host.add(address, "10de:26b9", "0302", driver="nvidia", **attributes)
        (host.device(address) / "physfn").symlink_to(f"../{CARD}")
        (host.device() / f"virtfn{number}").symlink_to(f"../{address}")
    host.programs["sh"] = lambda *arguments: subprocess.check_output(["sh", *arguments], text=True, timeout=20)


def test_mediated_devices_come_back_at_boot_with_the_same_uuids(host, mdev):
    assert share(2, "t4-4q", check_mode=True)["parts"] == {CARD: []}
    made = share(2, "t4-4q")["parts"]
    assert [part["vgpu_type"] for part in made[CARD]] == ["nvidia-230"] * 2
    shutil.rmtree(mdev / "devices")
    boot(host)
    again = share(2, "t4-4q")
    assert (again["changed"], again["parts"]) == (False, made)


def test_another_card_at_that_address_is_not_split_at_boot(host, mdev):
    share(1, "nvidia-230")
    shutil.rmtree(mdev / "devices")
    (host.device() / "device").write_text("0x2330\n")
    boot(host)
    assert not (mdev / "devices").exists()


def test_a_misspelt_type_or_a_vgpu_in_use_costs_nothing(host, mdev):
    (part,) = share(1, "nvidia-230")["parts"][CARD]
    with pytest.raises(AccelError, match=r"Use one of: nvidia-230 \(GRID T4-4Q\)"):
        share(1, "T4-5Q")
    (host.device() / part["mdev"] / "iommu_group").symlink_to("../99")
    host.open_node("/dev/vfio/99", "qemu", "-uuid", ALICE)
    with pytest.raises(AccelError, match="held by guest"):
        share(0)
    assert not share(1, "nvidia-230")["changed"]
    assert not list(host.root.rglob("remove"))


@pytest.mark.usefixtures("per_vf")
class TestNvidiasAttributes:
    def types(self, host):
        return [(host.device(address) / "nvidia/current_vgpu_type").read_text().strip() for address in VFS]

    def test_a_type_holds_although_a_full_card_no_longer_lists_it(self, host):
        assert share(2, "L40S-12Q")["changed"]
        for address in VFS:
            host.write(f"sys/bus/pci/devices/{address}/nvidia/creatable_vgpu_types", "ID    : vGPU Name")
        assert (share(2, "L40S-12Q")["changed"], self.types(host)) == (False, ["1150", "1150", "0"])
        host.write(f"sys/bus/pci/devices/{VFS[0]}/nvidia/current_vgpu_type", 0)
        boot(host)
        assert self.types(host) == ["1150", "1150", "0"]
        assert not list(host.root.rglob("driver_override"))

    def test_zero_removes_them_for_good(self, host):
        share(2, "1150")
        host.programs[str(sharing.SRIOV_MANAGE)] = lambda *arguments: (
            [each.unlink() for each in host.device().glob("virtfn*")] and ""
        )
        assert [share(0)["changed"] for _ in range(2)] == [True, False]
        assert (self.types(host), list(host.root.rglob("accel-shared*"))) == (["0"] * 3, [])

    def test_no_change_while_a_guest_has_one(self, host):
        share(2, "1150")
        host.hold(ALICE, VFS[1])
        with pytest.raises(AccelError, match=f"{VFS[1]}: it is held by guest"):
            share(3, "1150")
        assert self.types(host) == ["1150", "1150", "0"]

    def test_too_many(self):
        with pytest.raises(AccelError, match="at most 3"):
            share(4, "1150")

    def test_it_is_reported_as_not_scrubbed(self):
        assert [unscrubbed.record([CARD], check_mode=False) for _ in range(2)] == [[CARD], []]
        assert report(0)[0]["reason"].startswith("not scrubbed by acme.accel")


def test_a_whole_device_cannot_be_left_to_its_vendor_or_split(host):
    host.add()
    with pytest.raises(AccelError, match="is not shared"):
        unscrubbed.record([CARD], check_mode=False)
    with pytest.raises(AccelError, match="only its own driver can split it"):
        share(2)
