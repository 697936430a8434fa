"""Host code on a real server's PCI tree, and on the oldest Python that it supports."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from lab.lspci import EIGHT_H100S, to_umockdev
from lab.playbooks import PROJECT, ansible_environment

HOST_TESTS = [
    *("binding", "enrolment", "hook", "iommu", "libvirt", "operating", "pci", "scrubbing", "sharing"),
    *("cuda", "fpga", "nvidia", "nvme", "retirement", "nova_files", "steps", "gate", "tenancies", "laundering"),
]


@pytest.fixture(scope="module")
def python39(tmp_path_factory):
    directory = tmp_path_factory.mktemp("python39")
    installed = [shutil.which("python3.9"), *Path.home().glob(".pyenv/versions/3.9*/bin/python")]
    working = [each for each in installed if each and not subprocess.run([each, "-V"], capture_output=True).returncode]
    if not working and shutil.which("micromamba"):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", directory / "conda", "-c", "conda-forge", "python=3.9"], check=True
        )
        working = [directory / "conda/bin/python"]
    if not working:
        pytest.skip("install python3.9, or micromamba")
    subprocess.run([working[0], "-m", "venv", "--without-pip", directory / "venv"], check=True)
    python = directory / "venv/bin/python"
    uv = [Path(sys.executable).with_name("uv"), "pip", "install", "-q", "--python", python]
    subprocess.run([*uv, "pytest<9", "hypothesis<6.142", "pyudev<0.25"], check=True)
    return python


@pytest.mark.xdist_group("python39")
def test_the_host_codes_unit_tests_pass_on_python_39(python39):
    options = [
        "-q",
        "--noconftest",
        "--rootdir=.",
        "-c",
        os.devnull,
        "-p",
        "tests.support.host",
        "-p",
        "no:cacheprovider",
        "--hypothesis-seed=0",
    ]
    tests = [f"tests/unit/test_{name}.py" for name in HOST_TESTS]
    done = subprocess.run([python39, "-m", "pytest", *options, *tests], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.xdist_group("python39")
def test_pci_info_on_python_39_finds_the_accelerators_of_a_real_server(python39, tmp_path):
    if not EIGHT_H100S.exists():
        pytest.skip("set ACCEL_CAPTURES to the directory that holds the captures of real hardware")
    (tmp_path / "host").write_text(to_umockdev(EIGHT_H100S.read_text()))
    ansible = [Path(sys.executable).with_name("ansible"), "localhost", "-m", "acme.accel.pci_info", "--tree", tmp_path]
    command = ["umockdev-run", "-d", tmp_path / "host", "--", *ansible, "-e", f"ansible_python_interpreter={python39}"]
    done = subprocess.run(
        command, env=ansible_environment(tmp_path), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    devices = json.loads((tmp_path / "localhost").read_text())["devices"]
    assert Counter(device["kind"] for device in devices) == {"gpu": 8, "switch": 4, "nvme": 8}
    gpu = next(device for device in devices if device["address"] == "0000:19:00.0")
    assert [gpu[key] for key in ("driver", "serial", "sriov", "numa_node")] == [
        "nvidia",
        "98-51-03-ab-01-2d-b0-48",
        "pf",
        0,
    ]
    assert "no IOMMU group" in gpu["blockers"][0]
