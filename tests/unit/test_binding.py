"""Binding, now and at boot. Several of these replay public bug reports."""

import os
import subprocess

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.report import check_clean
from ansible_collections.acme.accel.plugins.module_utils._host.boot import boot_binding
from ansible_collections.acme.accel.plugins.module_utils._host.pci import binding
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, CARD, OTHER_CARD


@pytest.fixture(autouse=True)
def kernel(host, monkeypatch):
    host.probe_as_the_kernel_does(monkeypatch, own_driver="nvidia")


def driver(host, address):
    return (host.device(address) / "driver").readlink().name


def overrides_at_boot(host):
    """Runs the real boot script on a fresh boot of the temporary host."""
    for address in host.cards:
        host.set_driver(address, None)
        (host.device(address) / "driver_override").write_text("")
    script = (host.root / boot_binding.SCRIPT).read_text()
    subprocess.run(
        ["sh", "-c", script.replace("/sys/", f"{host.root}/sys/").replace("< /", f"< {host.root}/")], check=True
    )
    return [(host.device(address) / "driver_override").read_text().strip() for address in host.cards]


@pytest.mark.parametrize("twin", [OTHER_CARD, "0001:01:00.0"], ids=["another bus", "another domain"])
def test_one_of_two_identical_cards_is_taken_now_and_at_boot(host, twin):
    for address in (CARD, twin):
        host.add(address, "10de:2330", "0302", driver="nvidia")
    assert [binding.bind([CARD], check_mode=False)["changed"] for _ in range(2)] == [True, False]
    assert [driver(host, address) for address in host.cards] == ["vfio-pci", "nvidia"]
    assert overrides_at_boot(host) == ["vfio-pci", ""]


def test_all_four_functions_of_a_card_are_taken(host):
    for number, owner in enumerate(["nouveau", "snd_hda_intel", "xhci_hcd", None]):
        host.add(f"0000:01:00.{number}", driver=owner, group=7)
    binding.bind([CARD], check_mode=False)
    assert [driver(host, address) for address in host.cards] == overrides_at_boot(host) == ["vfio-pci"] * 4


def test_the_variant_driver_is_used_by_the_name_that_it_registers(host):
    address = "0008:01:00.0"
    host.add(
        address, "10de:2941", "0302", driver=None, modalias="pci:v000010DEd00002941sv000010DEsd00002046bc03sc02i00"
    )
    aliases = ["v*d*sv*sd*bc*sc*i* vfio_pci", "v000010DEd00002941sv*sd*bc*sc*i* nvgrace_gpu_vfio_pci"]
    host.write(
        f"lib/modules/{os.uname().release}/modules.alias", "\n".join(f"alias vfio_pci:{each}" for each in aliases)
    )
    host.write("sys/module/nvgrace_gpu_vfio_pci/drivers/pci:nvgrace_gpu_vfio_pci", "")
    binding.bind([address], check_mode=False)
    assert ("modprobe", "nvgrace_gpu_vfio_pci") in host.ran
    assert [driver(host, address)] == overrides_at_boot(host) == ["nvgrace_gpu_vfio_pci"]


@pytest.mark.parametrize("difference", [None, "device", "subsystem_device", "serial"])
def test_another_device_at_that_address_is_not_taken_at_boot(host, difference):
    host.add(subsystem_vendor="0x10de", subsystem_device="0x16c1")
    host.set_serial(CARD, 0x0102030405060708)
    binding.bind([CARD], check_mode=False)
    if difference == "serial":
        host.set_serial(CARD, 9)
    elif difference:
        (host.device() / difference).write_text("0xffff\n")
    assert overrides_at_boot(host) == ["" if difference else "vfio-pci"]


@pytest.mark.parametrize(("builder", "lister"), [("update-initramfs", "lsinitramfs"), ("dracut", "lsinitrd")])
def test_an_initramfs_without_the_list_is_a_failure_and_is_built_again(host, builder, lister):
    host.add()
    installed = ["dracut", "mkinitramfs"] if builder == "update-initramfs" else ["dracut"]
    host.programs = dict.fromkeys(installed, lambda *arguments: "")
    with pytest.raises(AccelError, match="lacks the list"):
        binding.bind([CARD], check_mode=False)
    host.programs[lister] = lambda *arguments: boot_binding.LIST
    assert [binding.bind([CARD], check_mode=False)["changed"] for _ in range(2)] == [True, False]
    assert [command[0] for command in host.ran].count(builder) == 2


def test_a_clean_device_is_given_back_and_is_clean_no_longer(host):
    host.add()
    binding.bind([CARD], check_mode=False)
    host.ask("enrolled", owner="libvirt")
    with pytest.raises(AccelError, match="it is dirty"):
        binding.release([CARD], check_clean, check_mode=False)
    Keeper(CARD, None).look()
    assert binding.release([CARD], check_clean, check_mode=True)["changed"]
    assert driver(host, CARD) == "vfio-pci"
    assert [binding.release([CARD], check_clean, check_mode=False)["changed"] for _ in range(2)] == [True, False]
    assert driver(host, CARD) == "nvidia"
    Keeper(CARD, None).look()
    assert (host.entry().state, overrides_at_boot(host)) == ("dirty", [""])


def test_a_device_in_a_guest_is_not_given_back(host):
    host.add()
    host.hold(ALICE)
    with pytest.raises(AccelError, match="held by guest"):
        binding.release([CARD], check_clean, check_mode=False)
