"""The lab's simulator and Placement as fixtures, and ways to call the collection against them."""

import importlib
import json
import sqlite3
import uuid
from contextlib import ExitStack, closing

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from lab.placement import run_placement
from lab.playbooks import run_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_URL, BUNDLE_VERSION
from lab.redfish.boot import INSTALLER_URL
from lab.redfish.card import IsoCard
from lab.redfish.machine import simulate
from lab.redfish.world import Delays
from tests.support.programs import another_python

PATHS = ("in the worker", "as a module")
QUICK = {
    "post": 0.1,
    "os_install": 1.0,
    "bmc_boot": 0.05,
    "card_boot": 0.1,
    "rshim": 0.05,
    "transfer": 0.3,
    "card_install": 0.4,
    "stale_progress": 0.2,
}


def call(module_name, check_mode=False, **options):
    """A module's own code, in this process, which is many times quicker than through Ansible."""
    module = importlib.import_module(f"ansible_collections.acme.accel.plugins.modules.{module_name}")
    validated = ArgumentSpecValidator(module.ARGUMENT_SPEC).validate(options)
    assert not validated.error_messages
    return module.execute(validated.validated_parameters, check_mode)


def bmcs_are_up(machine):
    return all(card.is_reachable() for card in machine.cards if card.name in machine.bmcs)


def in_production(machine, version=BUNDLE_VERSION):
    """The server runs its OS, on cards that were up first."""
    server = machine.server
    with machine.world.lock:
        for card in machine.cards:
            card.installed, card.has_os = version, True
        server.has_os = True
        server.power_on()
        for card in machine.cards:
            if isinstance(card, IsoCard):
                card.halt()
                card._choose_boot_device()
            else:
                card._arm.cancel()
                card._finish_boot()
    wait_until(lambda: server.progress == "OSRunning" and bmcs_are_up(machine), "the boot")
    with machine.world.lock:
        machine.world.journal.clear()
    return machine


def in_setup(machine):
    with machine.world.lock:
        machine.server.override.arm("BiosSetup")
        machine.server.power_on()
    wait_until(lambda: machine.server.progress == "SetupEntered", "setup")
    wait_until(lambda: bmcs_are_up(machine), "the cards' BMCs")
    return machine


def declaration(machine, card):
    """The card's entry in accel_nested."""
    entry = {"name": card.name, "image": BUNDLE_URL, "version": BUNDLE_VERSION}
    if isinstance(card, IsoCard):
        entry = {"name": card.name, "image": INSTALLER_URL, "ready": {"host": "127.0.0.1", "port": card.os.ssh_port}}
        entry["serial"] = getattr(card, "uuid", card.serial)
    return {**entry, "bmc": machine.bmcs[card.name]} if card.name in machine.bmcs else entry


def host_variables(machine):
    cards = [declaration(machine, card) for card in machine.cards]
    return {
        "ansible_host": "127.0.0.1",
        "ansible_port": machine.server.os.ssh_port,
        "accel_bmc": machine.bmcs[machine.server.name],
        "accel_image": INSTALLER_URL,
        "accel_nested": cards,
        "accel_boot_timeout": 3,
        "accel_install_timeout": 60,
    }


def bring_up_cards(machine, check_mode=False, **options):
    name = machine.server.name
    given = {"server": name, "cards": host_variables(machine)["accel_nested"], "boot_timeout": 10, **options}
    return call("server_cards", check_mode, **machine.bmcs[name], **given)


@pytest.fixture
def new_machine(tmp_path):
    with ExitStack() as stack:
        yield lambda name="gpu01", cards=("bluefield3",), make=None: stack.enter_context(
            simulate(tmp_path, name, cards, delays=Delays(**QUICK), make=make)
        )


@pytest.fixture
def machine(new_machine):
    return new_machine()


@pytest.fixture
def path():
    """Where the BMC and cloud modules run. A test has it parametrised with PATHS to take both."""
    return "in the worker"


@pytest.fixture
def inventory(tmp_path, path):
    controller = {}
    if path == "as a module":
        python = another_python(tmp_path)
        controller = {"localhost": {"ansible_connection": "local", "ansible_python_interpreter": python}}

    def write(**hosts):
        file = tmp_path / "inventory.yml"
        file.write_text(json.dumps({"accel_servers": {"hosts": hosts}, "all": {"hosts": controller}}))
        return file

    return write


@pytest.fixture
def playbook(tmp_path, inventory):
    return lambda name, *arguments, **hosts: run_playbook(tmp_path, inventory(**hosts), name, *arguments)


@pytest.fixture(scope="session")
def placement(tmp_path_factory):
    with run_placement(tmp_path_factory.mktemp("placement")) as service:
        yield service


@pytest.fixture(scope="session")
def emptied_placement(tmp_path_factory):
    """A second Placement, for tests that need a whole cloud. Each call takes it back to how it started."""
    directory = tmp_path_factory.mktemp("placement")
    with run_placement(directory) as service, closing(sqlite3.connect(":memory:")) as empty:
        with closing(sqlite3.connect(directory / "placement.db")) as live:
            live.backup(empty)

        def emptied():
            with closing(sqlite3.connect(directory / "placement.db")) as live:
                empty.backup(live)
            return service

        yield emptied


@pytest.fixture
def empty_placement(emptied_placement):
    return emptied_placement()


@pytest.fixture
def hypervisor(placement):
    """A compute node of this test's own, as nova-compute leaves it at its first start."""
    name = f"node-{uuid.uuid4().hex[:8]}"
    placement.ensure(name)
    return name
