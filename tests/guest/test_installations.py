"""Each way to install, on the oldest and the newest ansible-core. They come before the tenants of the main job."""

import json
import os
import shutil
import sys
from functools import cache
from itertools import cycle, product

import pytest

from ansible_collections.acme.accel.plugins.plugin_utils.host_program import pack, sources
from lab.environment import INVENTORY
from lab.guest import qemu
from lab.redfish.bluefield import BUNDLE_VERSION
from tests.support.guest import WITH_SHARED
from tests.support.installation import CORES, Controller, check, publish
from tests.support.services import host_variables

pytestmark = pytest.mark.xdist_group("guest")

WAYS = ("tarball", "git_collection", "wheel", "pip_from_git")
# Each core gets one way through ansible-galaxy and one through Python's tools. All eight would make CI too slow.
PAIRS = product(WAYS, CORES) if os.environ.get("ACCEL_EVERY_INSTALLATION") else zip(WAYS, cycle(CORES))


@pytest.fixture(scope="module")
def controller_with(tmp_path_factory):
    repository = publish(tmp_path_factory.mktemp("repository"))
    return cache(lambda core: Controller(tmp_path_factory.mktemp("controller"), core, repository))


def test_a_missing_library_gets_ansibles_usual_message(controller_with):
    controller = controller_with("newest")
    assert "[core 2.19" not in controller.run("ansible", "--version")
    controller.install_tarball()
    for module, arguments, library in (
        ("bmc_info", "address=127.0.0.1:1 username=root password=secret", "sushy"),
        ("ironic_gate", "node=gpu01", "openstacksdk"),
        ("metal3_gate", "name=gpu01", "kubernetes"),
    ):
        shown = controller.command("ansible", "localhost", "-m", f"acme.accel.{module}", "-a", arguments).stdout
        assert f"Failed to import the required Python library ({library})" in shown
    (controller.home / "metal3.yml").write_text("plugin: acme.accel.metal3")
    shown = controller.command("ansible-inventory", "-i", "metal3.yml", "--list").stderr
    assert "Failed to import the required Python library (kubernetes)" in " ".join(shown.split())


@pytest.mark.parametrize(("way", "core"), list(PAIRS))
def test_it_provisions_registers_and_builds_the_hosts_program(controller_with, lab, machine, way, core):
    controller = controller_with(core)
    controller.remove()
    getattr(controller, way)()

    machine.server.has_os = True
    hosts = {"accel_servers": {"hosts": {"gpu01": host_variables(machine)}}}
    (controller.home / "hosts.yml").write_text(json.dumps(hosts))
    controller.run("ansible-playbook", "-i", "hosts.yml", "acme.accel.provision", ANSIBLE_PIPELINING="1")
    assert machine.cards[0].installed == BUNDLE_VERSION

    # The pool of virtual functions, because it needs no scrub to come back.
    pool = f"gpu01_{qemu.SRIOV_DRIVE}"
    lab.placement.call("DELETE", f"/resource_providers/{lab.placement.find(pool)}")
    shutil.copytree(INVENTORY, controller.home / "lab", dirs_exist_ok=True)
    arguments = ("-i", "lab", "acme.accel.register", *WITH_SHARED)
    controller.run("ansible-playbook", *arguments, ACCEL_LAB_DIR=str(lab.directory), ANSIBLE_PIPELINING="1")
    assert lab.placement.get(lab.placement.find(pool), "inventories")["CUSTOM_NVME_VF"]["total"] == 2

    program = controller.home / f"accel-scrub-{way}"
    controller.run(
        "ansible", "localhost", "-m", "copy", "-a", f"src={{{{ lookup('acme.accel.host_program') }}}} dest={program}"
    )
    assert program.read_bytes() == pack(sources())
    assert "rebaseline" in check(sys.executable, "-IS", program, "--help")
