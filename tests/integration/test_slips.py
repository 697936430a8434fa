"""Slips in consent and in the inventory, through the playbooks: none reaches a server."""

import json
from contextlib import ExitStack

import pytest

from lab.playbooks import run_playbook
from lab.redfish.https import make_tls, serve
from tests.support.awx import launched, run_job
from tests.support.programs import ansible
from tests.support.services import host_variables, in_production

REINSTALL = {"accel_reinstall": "gpu02:os", "accel_interrupt": "gpu02"}
CONSENT = ("-e", json.dumps(REINSTALL))


@pytest.fixture
def pair(new_machine):
    return [in_production(new_machine(name, [])) for name in ("gpu01", "gpu02")]


def entries(machines):
    return {each.server.name: host_variables(each) | {"accel_boot_timeout": 10} for each in machines}


def said(run):
    return " ".join(run.output.split())


def installs(machines):
    return [each.server.name for each in machines if (each.server.name, "installer started") in each.world.events()]


@pytest.fixture
def second_address(tmp_path):
    """As a BMC has on its second network port."""
    with ExitStack() as stack:

        def add(machine, part):
            authority = tmp_path / "second-ca.pem"
            address = stack.enter_context(serve(machine.bmc(part), make_tls(authority)))
            return machine.bmcs[part] | {"address": address, "ca_path": str(authority)}

        yield add


def test_a_subtracted_server_is_left_alone(pair, playbook):
    run = playbook("provision", "-e", "accel_reinstall=gpu[01:02]:os,!gpu01 accel_interrupt=*", **entries(pair))
    assert (run.status, installs(pair), pair[0].world.writes()) == (0, ["gpu02"], [])


@pytest.mark.parametrize(
    "name", ["site", "passthrough", "protect", "scrub", "decommission", "ironic_hook", "metal3_hook"]
)
def test_consent_that_names_nothing_stops_every_playbook_that_takes_it(pair, playbook, tmp_path, monkeypatch, name):
    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", str(tmp_path / "no-cluster"))
    run = playbook(name, "-e", "accel_erase=gpu01:os,gpu2:os", **entries(pair))
    assert "'gpu2:os': it names no server in the inventory. Did you mean gpu02?" in said(run)
    assert (run.status, [each.world.journal for each in pair]) == (2, [[], []])


def test_a_subtraction_that_the_command_line_dropped_stops_the_run(pair, playbook):
    run = playbook("provision", "-e", "accel_reinstall=gpu*:os, !gpu01:os", "-e", "accel_interrupt=*", **entries(pair))
    assert ("cut accel_reinstall at a space" in said(run), [each.world.journal for each in pair]) == (True, [[], []])


def test_a_copied_address_is_refused_though_its_owner_is_outside_the_limit(pair, playbook):
    hosts = entries(pair)
    address = pair[0].bmcs["gpu01"]["address"].replace("https://127.0.0.1", "redfish://LocalHost")
    hosts["gpu02"]["accel_bmc"] = pair[0].bmcs["gpu01"] | {"address": address}
    run = playbook("provision", "--limit", "gpu02", **hosts)
    assert ("gpu02: it has the same BMC as gpu01" in said(run), pair[0].world.journal) == (True, [])


def test_what_cannot_be_read_outside_the_limit_hides_no_address_and_stops_no_run(pair, playbook, tmp_path):
    hosts = entries(pair) | {"locked": {}}
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/locked.yml").write_text("$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    hosts["gpu01"] |= {"accel_bmc": "{{ bmc }}", "bmc": pair[1].bmcs["gpu02"] | {"password": "Xy7{{Qz9"}}
    output = said(playbook("provision", "--limit", "gpu02", **hosts))
    assert ("it has the same BMC as gpu01" in output, "variables of locked cannot be read" in output) == (True, True)
    assert "Xy7" not in output


def test_a_second_address_of_one_bmc_is_refused(pair, playbook, second_address):
    hosts = entries(pair)
    hosts["gpu02"] = hosts["gpu01"] | {"accel_bmc": second_address(pair[0], "gpu01")}
    run = playbook("provision", "--limit", "gpu02", *CONSENT, **hosts)
    assert "gpu02: its BMC leads to the same system as that of gpu01, with the serial number GPU01" in said(run)
    assert "leads to the same system" in said(playbook("provision", **hosts))
    assert (pair[0].world.writes(), pair[0].server.sessions) == ([], {})


def test_a_second_address_of_one_card_is_refused(new_machine, playbook, second_address):
    machine = in_production(new_machine(cards=["bluefield3"] * 2))
    hosts = entries([machine])
    hosts["gpu01"]["accel_nested"][1]["bmc"] = second_address(machine, "dpu0")
    for consent in ((), ("-e", "accel_reinstall=gpu01:dpu1 accel_interrupt=gpu01")):
        assert "leads to the same system as that of gpu01's card" in said(playbook("provision", *consent, **hosts))
    assert machine.world.writes() == []


def test_a_bmc_that_cannot_be_read_stops_only_its_own_server(pair, playbook):
    hosts = entries(pair)
    hosts["gpu01"]["accel_bmc"] = pair[0].bmcs["gpu01"] | {"password": "mistyped"}
    run = playbook("provision", *CONSENT, **hosts)
    assert "The BMC of gpu01 could not be read" in said(run)
    assert (installs(pair), pair[0].server.failed_logins) == (["gpu02"], 1)


def test_consent_is_not_used_on_a_system_that_has_not_said_which_it_is(pair, playbook):
    hosts = entries(pair)
    hosts["gpu02"]["accel_bmc"] = pair[1].bmcs["gpu02"] | {"ca_path": pair[0].bmcs["gpu01"]["ca_path"]}
    assert "consent needs to know which system this is" in said(playbook("provision", *CONSENT, **hosts))


def test_no_password_goes_to_an_address_that_a_baremetalhost_gave(pair, playbook):
    hosts = entries(pair)
    hosts["gpu01"]["accel_metal3_namespace"] = "metal3"
    assert (playbook("provision", "--check", *CONSENT, **hosts).status, pair[0].world.journal) == (0, [])


@pytest.mark.parametrize(
    ("told", "cause"),
    [
        (launched("provision", "relaunch"), "this relaunch would repeat"),
        (launched("provision", "relaunch", "someone's workflow"), "this relaunch would repeat"),
        (launched("provision", "workflow", "an inner workflow"), "cannot tell consent from its relaunch"),
        (launched("provision", "manual", "acme.accel provision"), "a slice cannot see"),
    ],
    ids=["relaunch", "relaunched workflow", "nested", "slice"],
)
def test_a_job_that_cannot_trust_its_consent_uses_none(pair, inventory, tmp_path, told, cause):
    job = run_job(tmp_path / "job", "provision", inventory(**entries(pair)), {}, **REINSTALL, **told)
    assert cause in job.artifacts["acme_accel_provision_gpu02"]["reason"]
    assert [each.world.journal for each in pair] == [[], []]


def test_a_relaunch_without_consent_and_a_plain_job_of_a_workflow_go_ahead(pair, inventory, tmp_path):
    hosts = inventory(**entries(pair))
    again = run_job(tmp_path / "again", "provision", hosts, {}, **launched("provision", "relaunch"))
    plain = run_job(tmp_path / "plain", "provision", hosts, {}, **REINSTALL, **launched("provision", workflow="theirs"))
    assert (again.status, plain.status, installs(pair)) == ("successful", "successful", ["gpu02"])


def test_a_slice_erases_only_what_the_check_before_it_has_passed(pair, inventory, tmp_path):
    hosts = entries(pair)

    def job(name, template, servers, told, **answers):
        return run_job(tmp_path / name, template, inventory(**servers), {}, **(REINSTALL | answers), **told)

    def check(name, how="manual", workflow="acme.accel rollout"):
        return job(name, "check", hosts, launched("check", how, workflow)).artifacts

    def in_slice(name, artifacts, server="gpu02", **answers):
        told = launched("provision", "workflow", "acme.accel provision")
        done = job(f"{name}-slice", "provision", {server: hosts[server]}, told, **artifacts, **answers)
        return done.artifacts[f"acme_accel_provision_{server}"].get("reason", "done")

    passed = check("first")
    assert "has refused it" in in_slice("relaunch", check("relaunch", "relaunch"))
    assert "not those that were checked" in in_slice("wider", passed, accel_reinstall="gpu*:os")
    assert [each.world.writes() for each in pair] == [[], []]
    assert [in_slice(server, passed, server) for server in hosts] == ["done", "done"]
    assert installs(pair) == ["gpu02"]


def test_a_sliced_check_passes_nothing(pair, inventory, tmp_path):
    job = run_job(
        tmp_path / "job", "check", inventory(**entries(pair)), {}, **launched("check", workflow="acme.accel check")
    )
    assert {each["outcome"] for each in job.artifacts.values()} == {"unfinished"}


def test_the_audit_of_a_relaunched_workflow_does_not_mind_its_consent(inventory, tmp_path):
    told = launched("audit", "relaunch", "acme.accel rollout") | {"accel_audit_dir": str(tmp_path)}
    assert run_job(tmp_path / "job", "audit", inventory(gpu02={}), {}, **REINSTALL, **told).status == "successful"


def with_password(directory, machine, written):
    variables = host_variables(machine) | {"accel_bmc": machine.bmcs["gpu01"] | {"password": "PASSWORD"}}
    text = json.dumps({"accel_servers": {"hosts": {"gpu01": variables}, "vars": {"kept": "Xy7{{Qz9"}}})
    # With its comment it is read as YAML, which has tags.
    (directory / "hosts.yml").write_text("# YAML\n" + text.replace('"PASSWORD"', written))
    return directory / "hosts.yml"


@pytest.mark.parametrize("written", ["'Xy7{{Qz9'", "'Xy7{{Qz9}}'", "'Xy7{%Qz9'", "'Xy7{#Qz9#}'", "'{{ kept }}'"])
def test_a_password_with_braces_is_not_shown(pair, tmp_path, written):
    run = run_playbook(tmp_path, with_password(tmp_path, pair[0], written), "site", "-vvvv")
    assert ("gpu01: accel_bmc: password: " in said(run), "!unsafe" in run.output) == (True, True)
    assert ("Xy7" in run.output, "Qz9" in run.output, pair[0].world.journal) == (False, False, [])


@pytest.mark.parametrize("name", ["tenancy", "register", "audit", "check"])
def test_nor_is_a_clouds(playbook, tmp_path, name):
    run = playbook(name, gpu01={"accel_cloud": {"auth": {"password": "Xy7{{Qz9"}}, "accel_audit_dir": str(tmp_path)})
    assert ("gpu01: accel_cloud: auth: password: " in said(run), "Xy7" in run.output) == (True, False)


def test_nor_by_the_role_in_a_playbook_of_ones_own(pair, tmp_path):
    play = {"hosts": "accel_servers", "gather_facts": False, "roles": ["acme.accel.provision"]}
    (tmp_path / "own.yml").write_text(json.dumps([play]))
    hosts = with_password(tmp_path, pair[0], "'Xy7{{Qz9'")
    done = ansible(tmp_path, "ansible-playbook", "-i", hosts, tmp_path / "own.yml")
    assert ("!unsafe" in done.stdout, "Xy7" in done.stdout + done.stderr) == (True, False)


def test_it_works_as_the_message_says(pair, tmp_path):
    pair[0].server.password = "Xy7{{Qz9"
    run = run_playbook(tmp_path, with_password(tmp_path, pair[0], "!unsafe 'Xy7{{Qz9'"), "provision", "-vvvv")
    assert (run.status, "Xy7" in run.output) == (0, False)
