"""Modules as Ansible runs them."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lab.placement import cloud
from lab.playbooks import ansible_environment
from tests.support.programs import ACTION_GROUPS, ad_hoc
from tests.support.services import in_setup


@pytest.fixture
def run(ansible_adhoc):
    localhost = ansible_adhoc(inventory="localhost,", connection="local", host_pattern="localhost").localhost
    return lambda module, **options: getattr(localhost, f"acme.accel.{module}")(**options)["localhost"]


def test_bmc_options_fall_back_to_the_environment(run, machine, monkeypatch):
    for name, value in machine.bmcs["gpu01"].items():
        monkeypatch.setenv(f"ACCEL_BMC_{name.upper()}", value)
    assert [device["kind"] for device in run("bmc_info")["devices"]] == ["dpu"]


# The arguments, and a part of the result.
AD_HOC = {
    "bmc_info": ("", {"changed": False}),
    "bmc_server": ("server=gpu01 state=stopped", {"changed": True, "stage": "off"}),
    "bmc_firmware": (
        "server=gpu01 component=CPLD version=9.10 image=https://images.example.org/CPLD-9.10.pkg",
        {"changed": True, "version": "9.10"},
    ),
    "server_cards": ("server=gpu01 max_installs=2 state=ready", {"changed": False, "cards": []}),
    "nested_device": ("server=gpu01 name=dpu0 ready=host=127.0.0.1,port={port}", {"changed": False, "ready": True}),
}


@pytest.mark.parametrize("module", ACTION_GROUPS["bmc"])
def test_a_bmc_module_takes_every_value_as_text(module, machine, tmp_path):
    bmc = in_setup(machine).bmcs["dpu0" if module == "nested_device" else "gpu01"]
    arguments, expected = AD_HOC[module]
    login = " ".join(f"{key}={value}" for key, value in bmc.items())
    result = ad_hoc(tmp_path, module, f"{login} timeout=20 {arguments.format(port=urlsplit(bmc['address']).port)}")
    assert {key: result[key] for key in expected} == expected


def test_bmc_server(run, machine):
    results = [run("bmc_server", **machine.bmcs["gpu01"], server="gpu01", state="powered") for _ in range(2)]
    assert [(result["changed"], result["stage"]) for result in results] == [(True, "setup"), (False, "setup")]


def test_a_failure_names_server_device_cause_and_next_step(run, machine):
    bmc = in_setup(machine).bmcs["dpu0"]
    result = run("nested_device", **bmc, server="gpu01", name="dpu0", version="2", image="http://images.example.org/a")
    assert result["msg"].startswith("gpu01: dpu0: this card (BlueField-3")
    assert result["msg"].endswith("run again with -e accel_interrupt=gpu01")
    assert result["consent"] == {"interrupt": ["gpu01"]}


def test_placement_modules(run, placement, hypervisor):
    options = {"cloud": cloud(placement), "hypervisor": hypervisor}
    assert run("device_providers", **options, devices=[{"address": "3B:00.0", "resource_class": "PGPU"}])["changed"]
    assert [(each["address"], each["state"]) for each in run("placement_info", **options)["providers"]] == [
        ("0000:3b:00.0", "closed")
    ]


@pytest.mark.parametrize("extra", [{}, {"misspelt": 1}])
def test_a_clouds_secret_is_masked_but_its_names_are_not(placement, tmp_path, extra):
    options = {"cloud": {**cloud(placement, "s3cret-token"), "region_name": "Two"}, "hypervisor": "s3cret-token-Two"}
    command = ["localhost", "-vvvv", "-m", "acme.accel.placement_info", "-a", json.dumps(options | extra)]
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible"), *command],
        env=ansible_environment(tmp_path),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ("misspelt" if extra else "-Two with HTTP 403") in " ".join(done.stdout.split())
    assert "s3cret-token" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("module", "options"),
    [("pci_info", {"match": {"address": 60.0}}), ("vfio_binding", {"devices": [60.0]}), ("scrub", {"devices": [60.0]})],
)
def test_host_modules_refuse_an_address_that_yaml_made_a_number(run, module, options):
    assert "YAML has read address as a number" in run(module, **options)["msg"]
