"""The guest's hardware, as QEMU's command line."""

import os
import shutil
import subprocess
import uuid
from pathlib import Path

MEMORY_MIB = 4
ACCELERATORS = ["0000:01:00.0", "0000:02:00.0"]
# Of the same kind, and not in the lab's inventory.
SPARE_ACCELERATOR = "0000:07:00.0"
_PORTS = {address: int(address[5:7]) for address in (*ACCELERATORS, SPARE_ACCELERATOR)}
DRIVE = "0000:03:00.0"
GPU_WITHOUT_ROM = "0000:04:00.0"
SRIOV_DRIVE = "0000:05:00.0"
TENANT_DRIVE = "0000:06:00.0"
SECOND_FUNCTION = "0000:06:00.1"
NAMESPACE_MIB = 40
ROOT_DISK = "0000:00:02.0"
NIC = "0000:00:03.0"
ADDRESS = "10.0.2.15"
OPTION_ROM = Path("/usr/share/seabios/vgabios-bochs-display.bin")


def memory_file(directory: Path, address: str) -> Path:
    return directory / f"accelerator{list(_PORTS).index(address)}.memory"


def is_zeroed(directory: Path, address: str) -> bool:
    return memory_file(directory, address).read_bytes() == bytes(MEMORY_MIB << 20)


def rom_file(directory: Path, address: str) -> Path:
    return memory_file(directory, address).with_suffix(".rom")


def namespace_files(directory: Path) -> list[Path]:
    """Of the tenants' drive. The second is detached at each power-on, as a tenant may leave it."""
    return [directory / f"namespace{number}.raw" for number in (1, 2)]


def make_devices(directory: Path) -> None:
    for address in _PORTS:
        # Nobody knows what a card holds when it arrives.
        memory_file(directory, address).write_bytes(b"left by someone\n" * (MEMORY_MIB << 16))
        shutil.copyfile(OPTION_ROM, rom_file(directory, address))
    with (directory / "nvme.raw").open("wb") as drive:
        drive.truncate(32 << 20)
    for namespace in namespace_files(directory):
        namespace.write_bytes(b"left by someone\n" * (NAMESPACE_MIB << 16))


def make_disk(directory: Path, image: Path) -> None:
    backing = ["-b", str(image / "base.raw"), "-F", "raw"]
    subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", *backing, directory / "disk.qcow2"], check=True)


def command(directory: Path, ssh_port: int) -> list[str]:
    """To be run in `directory`."""
    kvm = os.environ.get("ACCEL_LAB_KVM") == "1"
    options = [
        ("-accel", "kvm" if kvm else "tcg,thread=multi"),
        ("-cpu", "host" if kvm else "qemu64"),
        ("-machine", "q35,kernel-irqchip=split,sata=off,smbus=off"),
        # Each lab is another server, which stays itself when its OS is installed again.
        ("-uuid", str(uuid.uuid5(uuid.NAMESPACE_URL, f"{directory}:{ssh_port}"))),
        ("-smp", "2"),
        ("-m", "2048"),
        ("-display", "none"),
        ("-serial", "file:console.log"),
        ("-monitor", "unix:monitor.sock,server=on,wait=off"),
        ("-device", "intel-iommu,intremap=on,caching-mode=on"),
        ("-drive", "if=none,id=root,file=disk.qcow2,cache=unsafe"),
        ("-device", "virtio-blk-pci,drive=root,addr=2,bootindex=1"),
        # restrict=on: the guest reaches nothing but what is forwarded to it.
        ("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{ssh_port}-{ADDRESS}:22"),
        ("-device", "virtio-net-pci,netdev=net,addr=3,romfile="),
        ("-device", "virtio-rng-pci,addr=4"),
        # A root port for each device gives it an IOMMU group and a bus reset of its own.
        *(("-device", f"pcie-root-port,id=port{n},chassis={n},addr={0x10 + n:#x}") for n in range(1, 8)),
        ("-drive", "if=none,id=nvme,file=nvme.raw,format=raw"),
        ("-device", "nvme,serial=LAB0,drive=nvme,bus=port3"),
        ("-device", "nvme-subsys,id=shared"),
        ("-device", "nvme,serial=LAB1,subsys=shared,bus=port5,sriov_max_vfs=2,sriov_vq_flexible=4,sriov_vi_flexible=2"),
        ("-device", "nvme-subsys,id=tenants"),
        ("-device", "nvme,id=for-tenants,serial=LAB2,subsys=tenants,bus=port6,addr=0.0,multifunction=on"),
        ("-device", "pci-testdev,bus=port6,addr=0.1"),
        *(("-drive", f"if=none,id={each.stem},file={each.name},format=raw") for each in namespace_files(directory)),
        ("-device", "nvme-ns,drive=namespace1,bus=for-tenants,nsid=1"),
        ("-device", "nvme-ns,drive=namespace2,bus=for-tenants,nsid=2,detached=true"),
        ("-device", "bochs-display,bus=port4,romfile="),
    ]
    for address, n in _PORTS.items():
        memory, rom = memory_file(directory, address).name, rom_file(directory, address).name
        options += [
            ("-object", f"memory-backend-file,id=memory{n},mem-path={memory},size={MEMORY_MIB}M,share=on"),
            ("-device", f"ivshmem-plain,memdev=memory{n},bus=port{n},romfile={rom}"),
        ]
    return ["qemu-system-x86_64", "-nodefaults", *(word for option in options for word in option)]
