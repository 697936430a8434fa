import subprocess

import pytest

from ansible_collections.acme.accel.plugins.module_utils._host.boot import iommu
from ansible_collections.acme.accel.plugins.module_utils.consent import Consent
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError


def ensure(interrupt="gpu01", installed=False, check_mode=False):
    return iommu.ensure(Consent.from_options({"server": "gpu01", "interrupt": interrupt}, "os"), installed, check_mode)


@pytest.fixture
def debian(host, monkeypatch):
    """Boots a host from the given GRUB settings, which are read by a shell in the order that update-grub uses."""
    monkeypatch.setattr(iommu, "GRUB_CONFIG", host.root / "boot/grub/grub.cfg")
    monkeypatch.setattr(iommu, "GRUB_DROP_IN", host.root / "etc/default/grub.d" / iommu.GRUB_DROP_IN.name)

    def update_grub():
        script = "for f in grub grub.d/*.cfg; do . ./$f; done; echo $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT"
        arguments = subprocess.check_output(["sh", "-ec", script], cwd=host.root / "etc/default", text=True)
        other_system = "### BEGIN /etc/grub.d/30_os-prober ###\n\tlinux /boot/vmlinuz-5.4 root=/dev/sdb1"
        host.write("boot/grub/grub.cfg", f"\tlinux /boot/vmlinuz-6.1 {arguments}{other_system}")
        return arguments

    def boot(main, drop_in="", table="DMAR"):
        host.write(f"sys/firmware/acpi/tables/{table}", "")
        host.write("etc/default/grub", main)
        host.write("etc/default/grub.d/50-cloudimg-settings.cfg", drop_in)
        host.write("proc/cmdline", update_grub())
        host.programs["update-grub"] = update_grub
        return update_grub

    return boot


@pytest.mark.parametrize(
    ("main", "drop_in", "table", "expected"),
    [
        ("GRUB_TIMEOUT=5", "", "DMAR", "intel_iommu=on"),
        (
            "GRUB_CMDLINE_LINUX=a",
            "GRUB_CMDLINE_LINUX='b c=d,e'; GRUB_CMDLINE_LINUX_DEFAULT=f",
            "DMAR",
            "b c=d,e intel_iommu=on f",
        ),
        ("GRUB_CMDLINE_LINUX_DEFAULT='iommu=off intel_iommu=off quiet'", "", "DMAR", "intel_iommu=on quiet"),
        ("GRUB_CMDLINE_LINUX='amd_iommu=off mitigations=off'", "", "IVRS", "mitigations=off"),
    ],
    ids=["no arguments line", "a cloud image's drop-in", "turned off", "amd"],
)
def test_grub_gets_the_right_arguments_and_keeps_the_rest(host, debian, main, drop_in, table, expected):
    update_grub = debian(main, drop_in, table)
    assert ensure(check_mode=True)["changed"]
    assert not iommu.GRUB_DROP_IN.exists()
    assert [(each["changed"], each["reboot_required"]) for each in (ensure(), ensure())] == [
        (True, True),
        (False, True),
    ]
    assert update_grub().strip() == expected


def test_a_reboot_needs_consent_unless_the_run_has_installed_the_server(debian):
    debian("")
    with pytest.raises(AccelError, match="-e accel_interrupt=gpu01"):
        ensure(interrupt=None)
    assert ensure(interrupt=None, installed=True)["reboot_required"]


@pytest.mark.parametrize(
    ("main", "table", "changed"),
    [("", "DMAR", True), ("GRUB_CMDLINE_LINUX=intel_iommu=on,sm_on", "DMAR", False), ("", "IORT", False)],
)
def test_a_host_whose_iommu_is_on_is_not_rebooted(host, debian, main, table, changed):
    debian(main, table=table)
    host.add()
    result = ensure(interrupt=None)
    assert (result["changed"], result["reboot_required"]) == (changed, False)


def test_a_reboot_that_would_not_help_is_not_asked_for(debian):
    debian("", table="FACP")
    with pytest.raises(AccelError, match="in its firmware"):
        ensure()


def test_boot_entries_are_read_back(host, debian):
    debian("")
    host.write("etc/default/grub.d/zzz-later.cfg", "GRUB_CMDLINE_LINUX=mine")
    with pytest.raises(AccelError, match="do not read back"):
        ensure()


def test_grubby_changes_every_kernel(host):
    kernels = [["ro", "intel_iommu=off"], ["ro", "rhgb"]]

    def grubby(what, change=""):
        option, _, words = change.partition("=")
        for arguments in kernels if what == "--update-kernel=ALL" else []:
            arguments[:] = [each for each in arguments if each not in words.split()] + words.split() * (
                option == "--args"
            )
        return "".join(f'index={n}\nargs="{" ".join(arguments)}"\n' for n, arguments in enumerate(kernels))

    host.programs["grubby"] = grubby
    host.write("sys/firmware/acpi/tables/DMAR", "")
    assert [ensure()["changed"] for _ in range(2)] == [True, False]
    assert kernels == [["ro", "intel_iommu=on"], ["ro", "rhgb", "intel_iommu=on"]]
