"""The BMC modules in the controller's worker, against the same tasks as ordinary modules."""

import getpass
import json
import re
import signal

import pytest

from lab.playbooks import start_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_URL, BUNDLE_VERSION, FACTORY_VERSION
from lab.redfish.machine import simulate
from lab.redfish.service import RedfishError
from lab.redfish.world import Delays
from tests.support.programs import ACTION_GROUPS, ansible
from tests.support.services import PATHS, QUICK, host_variables, in_production

AS_A_MODULE = "Using module file"
CRASH = """
from types import SimpleNamespace
from ansible_collections.acme.accel.plugins.plugin_utils.fast_path import FastPath


class ActionModule(FastPath):
    module = SimpleNamespace(ARGUMENT_SPEC={"password": {}}, execute=lambda options, _: int(options["password"]))
    libraries = ()
"""
BASTION = """
from ansible.plugins.connection import local

DOCUMENTATION = local.DOCUMENTATION


class Connection(local.Connection):
    transport = "bastion"
"""


def play(directory, path, tasks, *arguments):
    """Each task's output, by its name, and all of it."""
    keywords = {"environment": {"ANY": "value"}} if path == "as a module" else {}
    named = [{"name": name, "ignore_errors": True, **task} for name, task in tasks.items()]
    (directory / "play.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": named, **keywords}])
    )
    done = ansible(directory, "ansible-playbook", directory / "play.yml", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    parts = re.split(r"(?m)^TASK \[(.*)\] \*+$", done.stdout)
    return dict(zip(parts[1::2], parts[2::2], strict=True)), done.stdout + done.stderr


def results_of_every_module(directory, path):
    directory.mkdir()
    with simulate(directory, cards=["bluefield3"] * 2, delays=Delays(**QUICK)) as machine:
        in_production(machine, FACTORY_VERSION)
        # Relative to the playbook, which is not where Ansible starts.
        server = {**machine.bmcs["gpu01"], "ca_path": "gpu01-ca.pem"}
        named, cards = {**server, "server": "gpu01"}, host_variables(machine)["accel_nested"][:1]
        firmware = {"component": "CPLD", "version": "9.1", "image": "https://images.example.org/CPLD-9.1.pkg"}
        calls = [
            ("bmc_info", server, False),
            ("bmc_info", {**server, "timeout": "soon"}, False),
            ("bmc_info", {**server, "ca_path": None}, False),
            ("bmc_server", {**named, "state": "stopped"}, False),
            ("server_cards", {**named, "cards": cards, "interrupt": "gpu01"}, True),
            ("server_cards", {**named, "cards": cards, "interrupt": "gpu01"}, False),
            ("nested_device", {**machine.bmcs["dpu0"], "server": "gpu01", "name": "dpu0"}, False),
            ("bmc_firmware", {**named, **firmware}, False),
            ("bmc_server", {**named, "state": "stopped"}, False),
        ]
        assert {module for module, _, _ in calls} == set(ACTION_GROUPS["bmc"])
        tasks = {
            f"r{number}": {f"acme.accel.{module}": options, "check_mode": check_mode, "register": f"r{number}"}
            for number, (module, options, check_mode) in enumerate(calls)
        }
        tasks["keep"] = {
            "copy": {"dest": f"{directory}/results", "content": f"{{{{ [{', '.join(tasks)}] | to_json }}}}"}
        }
        play(directory, path, tasks, "--diff")
    text = re.sub(r'127.0.0.1:\d+|(?<="elapsed": )\d+', "0", (directory / "results").read_text())
    # ansible-core 2.22 adds this mark of its own to what a module returns.
    return [{key: value for key, value in each.items() if key != "ansible_parsed"} for each in json.loads(text)]


def test_both_paths_give_the_same_results(tmp_path):
    fast, ordinary = (results_of_every_module(tmp_path / path[:2], path) for path in PATHS)
    assert fast == ordinary
    assert [bool(result.get("failed")) for result in fast] == [False, True, True, True, *[False] * 5]
    assert (fast[5]["cards"][0]["version"], len(fast[5]["diff"]), len(fast[5]["warnings"])) == (BUNDLE_VERSION, 2, 1)


def test_a_bastion_async_become_or_environment_makes_an_ordinary_module(machine, tmp_path):
    (tmp_path / "connection_plugins").mkdir()
    (tmp_path / "connection_plugins/bastion.py").write_text(BASTION)
    (tmp_path / "hosts").write_text("bastion ansible_connection=bastion")
    bmc = machine.bmcs["gpu01"]
    read = {"acme.accel.bmc_info": bmc}
    tasks = {
        "plain": read,
        "delegated to the controller": {**read, "delegate_to": "localhost", "environment": {}},
        "bastion": {**read, "delegate_to": "bastion"},
        "async": {**read, "async": 60, "poll": 1, "vars": {"ansible_async_dir": str(tmp_path)}},
        "become": {**read, "become": True, "become_user": getpass.getuser()},
        "environment": {
            "acme.accel.bmc_info": {key: value for key, value in bmc.items() if key != "password"},
            "environment": {"ACCEL_BMC_PASSWORD": bmc["password"]},
        },
        "environment that is not needed": {**read, "environment": {"ANY": "value"}},
    }
    shown, _ = play(tmp_path, "in the worker", tasks, "-vvv", "-i", tmp_path / "hosts")
    assert [name for name in tasks if AS_A_MODULE not in shown[name]] == ["plain", "delegated to the controller"]
    assert [name for name in tasks if machine.cards[0].serial not in shown[name]] == []


@pytest.mark.parametrize("path", PATHS)
def test_a_bmc_that_repeats_a_password_gets_it_into_no_result_diff_error_or_log(machine, tmp_path, monkeypatch, path):
    card, server = machine.cards[0], machine.server
    in_production(machine, f"version {card.password}")
    card._progress = f"stage {card.password}\x1b[2J"

    def refuse(body):
        # sushy logs the text of a 403.
        raise RedfishError(403, "GeneralError", f"No reset with {server.password}.")

    monkeypatch.setattr(server, "_reset", refuse)
    monkeypatch.setenv("ANSIBLE_LOG_PATH", str(tmp_path / "log"))
    monkeypatch.setenv("ACCEL_CARD_BMC_PASSWORD", card.password)
    monkeypatch.setenv("ACCEL_BMC_PASSWORD", server.password)
    named, own = ({k: v for k, v in machine.bmcs[part].items() if k != "password"} for part in ("gpu01", "dpu0"))
    named |= {"server": "gpu01", "interrupt": "gpu01", "boot_timeout": 0}
    cards = [{"name": "dpu0", "bmc": own, "image": BUNDLE_URL, "version": BUNDLE_VERSION}]
    tasks = {
        "diff": {"acme.accel.server_cards": {**named, "cards": cards}, "check_mode": True},
        "error": {"acme.accel.bmc_server": {**named, "state": "stopped"}},
        "refusal": {"acme.accel.server_cards": {**named, "cards": cards, "interrupt": []}},
        "unseen": {"acme.accel.server_cards": {**named, "cards": cards}, "check_mode": True, "no_log": True},
    }
    shown, output = play(tmp_path, path, tasks, "-vvvv", "--diff")
    assert re.search(r"(?m)^-.*version \*{8}", shown["diff"])
    assert ("No reset with ********" in shown["error"], "runs version ********" in shown["refusal"]) == (True, True)
    assert ("booting (its BMC says stage ******** [2J)" in shown["diff"]) == (path == "in the worker")
    assert "its BMC says" not in shown["unseen"]
    output += (tmp_path / "log").read_text()
    assert [secret for secret in (card.password, server.password, "\x1b") if secret in output] == []


def test_a_crash_in_the_worker_shows_no_password(tmp_path, monkeypatch):
    (tmp_path / "action_plugins").mkdir()
    (tmp_path / "action_plugins/crash.py").write_text(CRASH)
    monkeypatch.setenv("SECRET", "open-sesame")
    monkeypatch.setenv("ANSIBLE_DISPLAY_TRACEBACK", "always")
    tasks = {"crash": {"crash": {"password": "{{ lookup('env', 'SECRET') }}"}}}
    shown, output = play(tmp_path, "in the worker", tasks, "-vvvv")
    assert re.search(r"failed unexpectedly: ValueError.*\*{8}", shown["crash"])
    assert "open-sesame" not in output


def test_a_password_from_a_vault_works_and_is_not_shown(machine, tmp_path, inventory, playbook):
    (tmp_path / "key").write_text("the vault's key")
    vault = ("--vault-password-file", str(tmp_path / "key"))
    made = ansible(
        tmp_path, "ansible-vault", "encrypt_string", *vault, "-n", "vault_dpu", "--", machine.cards[0].password
    )
    (tmp_path / "vault.yml").write_text(made.stdout)
    variables = host_variables(in_production(machine))
    variables["accel_nested"][0]["bmc"] = {**machine.bmcs["dpu0"], "password": "{{ vault_dpu }}"}
    run = playbook("provision", *vault, "-vvvv", "-e", f"@{tmp_path}/vault.yml", gpu01=variables)
    assert (run.status, machine.cards[0].password in run.output) == (0, False), run.output


def test_a_run_that_is_told_to_end_logs_out(machine, inventory, tmp_path):
    machine.world.delays.transfer = 600
    with start_playbook(tmp_path, inventory(gpu01=host_variables(machine)), "provision") as process:
        wait_until(lambda: ("dpu0", "update started") in machine.world.events(), "the update")
        process.send_signal(signal.SIGTERM)
        wait_until(lambda: not (machine.server.sessions or machine.cards[0].sessions), "the logouts", timeout=15)
        assert process.wait(15) != 0
