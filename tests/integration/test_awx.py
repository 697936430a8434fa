"""What deploy/ has for AWX, as far as it can be tried without AWX."""

import json
from pathlib import Path

import pytest
from dateutil.rrule import rrulestr

from ansible_collections.acme.accel.plugins.plugin_utils.inventory import VARIABLES
from lab.placement import cloud
from lab.playbooks import PROJECT
from lab.redfish.bluefield import BUNDLE_VERSION, FACTORY_VERSION
from tests.support.awx import CONFIGURATION, inject, launched, run_job
from tests.support.programs import ad_hoc, ansible
from tests.support.services import host_variables, in_production

TEMPLATES = {**CONFIGURATION["job_templates"], **CONFIGURATION["workflow_job_templates"]}


def without_logins(machine):
    variables = host_variables(machine)
    for owner, key in ((variables, "accel_bmc"), *((card, "bmc") for card in variables["accel_nested"])):
        owner[key] = {"address": owner[key]["address"]}
    return variables


def test_slices_run_on_a_credential_and_a_survey_and_keep_each_others_results(new_machine, inventory, tmp_path):
    # The first two names are the same once they are made variables.
    machines = {name: new_machine(name) for name in ("gpu-1", "gpu_1", "gpu2")}
    for machine in machines.values():
        in_production(machine, FACTORY_VERSION)
        machine.server.password = "servers' {{ secret }}"
        machine.cards[0].username, machine.cards[0].password = "admin", "the cards' secret"
    authority = "".join(Path(machine.bmcs["dpu0"]["ca_path"]).read_text() for machine in machines.values())
    fields = {"username": "root", "password": "servers' {{ secret }}", "authority": authority}
    environment = inject(
        tmp_path, "acme.accel BMCs", **fields, card_username="admin", card_password="the cards' secret"
    )
    answers = {"accel_interrupt": " gpu-1,\ngpu_1 ", "accel_boot_timeout": "20", "accel_install_timeout": ""}
    answers |= launched("provision", workflow="acme.accel provision")

    artifacts, statuses = {}, []
    for number in range(2):
        hosts = {name: without_logins(machines[name]) for name in list(machines)[number::2]}
        job = run_job(tmp_path / f"slice{number}", "provision", inventory(**hosts), environment, verbosity=4, **answers)
        assert ("secret }}" in job.shown, "cards' secret" in job.shown) == (False, False)
        artifacts.update(job.artifacts)
        statuses.append(job.status)
    assert statuses == ["failed", "successful"]
    outcomes = {each["server"]: each["outcome"] for each in artifacts.values()}
    assert outcomes == {"gpu-1": "done", "gpu_1": "done", "gpu2": "unfinished"}
    assert artifacts["acme_accel_provision_gpu_1"]["cards"][0]["version"] == BUNDLE_VERSION
    assert [machine.cards[0].installed for machine in machines.values()] == [BUNDLE_VERSION] * 2 + [FACTORY_VERSION]

    # In a workflow, they are the next job's variables.
    audit = run_job(tmp_path / "audit", "audit", inventory(gpu2={}), {}, **artifacts, accel_audit_dir=str(tmp_path))
    assert audit.artifacts == {"acme_accel_audit_gpu2": {"server": "gpu2", "outcome": "done", "findings": []}}


def test_an_empty_authority_means_the_public_ones_and_a_cloud_comes_from_its_credential(
    placement, hypervisor, tmp_path, monkeypatch
):
    assert inject(tmp_path, "acme.accel BMCs", username="root", password="secret")["ACCEL_BMC_CA_PATH"] == ""
    clouds = json.dumps({"clouds": {"production": cloud(placement)}})
    for name, value in inject(tmp_path, "acme.accel clouds", clouds=clouds).items():
        monkeypatch.setenv(name, value)
    assert ad_hoc(tmp_path, "placement_info", f"cloud=production hypervisor={hypervisor}")["hypervisor"] == hypervisor


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_names_what_exists_and_its_survey_consents_to_nothing_by_default(name):
    template = TEMPLATES[name]
    questions = template["related"].get("survey_spec", {"spec": []})["spec"]
    assert [each["variable"] for each in questions if each["variable"] not in VARIABLES or each["default"]] == []
    assert (template["natural_key"]["name"], template.get("survey_enabled", False)) == (name, bool(questions))
    if name in CONFIGURATION["job_templates"]:
        assert ((PROJECT / template["playbook"]).is_file(), 0 < template["forks"] <= 200) == (True, True)
    for node in template["related"].get("workflow_nodes", []):
        job = TEMPLATES[node["unified_job_template"]["name"]]
        assert ("job_slice_count" in node) == job.get("ask_job_slice_count_on_launch", False)
    for schedule in template["related"].get("schedules", []):
        assert rrulestr(schedule["rrule"])[1].day == 2


def test_ansible_builder_makes_a_context_whose_collection_brings_its_libraries(tmp_path):
    definition = PROJECT / "deploy/execution-environment.yml"
    created = ansible(tmp_path, "ansible-builder", "create", "--file", definition, "--context", tmp_path / "context")
    assert created.returncode == 0, created.stdout + created.stderr
    # What the image's build does with that context.
    source, installed = tmp_path / "context/_build/acme-accel", tmp_path / "collections"
    assert "COPY _build/acme-accel /tmp/acme-accel" in next((tmp_path / "context").glob("*file")).read_text()
    assert (
        ansible(tmp_path, "ansible-galaxy", "collection", "install", "--force", "-p", installed, source).returncode == 0
    )
    found = ansible(tmp_path, "ansible-builder", "introspect", installed).stdout
    assert [each for each in ("kubernetes", "openstacksdk", "sushy") if each not in found] == []
