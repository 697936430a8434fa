"""Starts a job as AWX's source says that it does: through ansible-runner, from the templates in deploy/awx."""

import json
from types import SimpleNamespace

import ansible_runner
import yaml
from jinja2.sandbox import ImmutableSandboxedEnvironment

from lab.playbooks import PROJECT, ansible_environment

CONFIGURATION = {
    kind: {each["name"]: each for each in assets}
    for path in (PROJECT / "deploy/awx").iterdir()
    for kind, assets in yaml.safe_load(path.read_text()).items()
    if kind != "shared"
}


def inject(directory, credential_type, **fields):
    """The environment that a credential gives. A field that is not given is empty."""
    injectors = CONFIGURATION["credential_types"][credential_type]["injectors"]
    render = ImmutableSandboxedEnvironment().from_string
    files = {}
    for label, template in injectors["file"].items():
        path = files[label.removeprefix("template.")] = directory / label
        path.write_text(render(template).render(fields))
    tower = SimpleNamespace(filename=SimpleNamespace(**files))
    return {name: render(template).render(fields, tower=tower) for name, template in injectors["env"].items()}


def launched(template, how="manual", workflow=None):
    """What `awx_meta_vars` tells a job. `how` is said of its workflow, which for a slice has its template's name."""
    told = {"job_id": 7, "inventory_id": 1, "job_template_name": f"acme.accel {template}", "job_launch_type": how}
    if workflow:
        told |= {"job_launch_type": "workflow", "workflow_job_id": 6}
        told |= {"workflow_job_name": workflow, "workflow_job_launch_type": how}
    return {f"{prefix}_{name}": value for name, value in told.items() for prefix in ("awx", "tower")}


def run_job(directory, template_name, inventory, environment, verbosity=0, **answers):
    """A survey's questions that are not answered arrive as empty strings."""
    template = CONFIGURATION["job_templates"][f"acme.accel {template_name}"]
    questions = template["related"].get("survey_spec", {"spec": []})["spec"]
    variables = {**{each["variable"]: "" for each in questions}, **answers}
    (directory / "env").mkdir(parents=True)
    lines = [f"{name}: {'!unsafe ' * isinstance(value, str)}{json.dumps(value)}" for name, value in variables.items()]
    (directory / "env/extravars").write_text("\n".join(lines))
    runner = ansible_runner.run(
        private_data_dir=str(directory),
        project_dir=str(PROJECT),
        playbook=template["playbook"],
        forks=template["forks"],
        inventory=str(inventory),
        envvars={**ansible_environment(directory), **environment},
        verbosity=verbosity,
        quiet=True,
    )
    events = list(runner.events)
    (stats,) = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
    return SimpleNamespace(
        status=runner.status, changed=stats["changed"], artifacts=stats["artifact_data"], shown=json.dumps(events)
    )
