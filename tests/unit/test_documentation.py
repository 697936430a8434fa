"""Every example in the manual and in the plugins' own documentation is parsed, and checked against what it names."""

import ast
import configparser
import importlib
import json
import re
import shlex
import subprocess
from itertools import pairwise

import jinja2
import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing.splitter import parse_kv

from ansible_collections.acme.accel.plugins.module_utils._agent import console
from ansible_collections.acme.accel.plugins.module_utils.gate.metal3_host import Host
from ansible_collections.acme.accel.plugins.plugin_utils.inventory import VARIABLES, find_problems
from lab.__main__ import _parser as lab_parser
from lab.playbooks import PROJECT

COLLECTION = PROJECT / "ansible_collections/acme/accel"
PAGES = [PROJECT / "README.md", COLLECTION / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}:{number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```$", page.read_text()), start=1)
    if block[0] != "mermaid"
}
PLUGINS = [
    f"{kind}.{path.stem}"
    for kind in ("modules", "filter", "lookup", "inventory")
    for path in sorted((COLLECTION / "plugins" / kind).glob("*.py"))
]


def plugin(name):
    return importlib.import_module(f"ansible_collections.acme.accel.plugins.{name}")


def constant(name, variable):
    """Without importing it: Ansible's loader would mind."""
    tree = ast.parse((COLLECTION / "plugins" / f"{name.replace('.', '/')}.py").read_text())
    (value,) = [
        each.value.value for each in tree.body if isinstance(each, ast.Assign) and ast.unparse(each.targets) == variable
    ]
    return yaml.safe_load(value)


def check_module(name, options):
    options = {key: [] if "devices }}" in str(value) else value for key, value in options.items()}
    module = f"modules.{name.removeprefix('acme.accel.')}"
    # One that is an action alone has only its documentation.
    spec = getattr(plugin(module), "ARGUMENT_SPEC", None) or constant(module, "DOCUMENTATION").get("options", {})
    assert ArgumentSpecValidator(spec).validate(options).error_messages == []


def check_variables(variables):
    ours = {name: value for name, value in variables.items() if name.startswith("accel_")}
    assert (ours.keys() - VARIABLES.keys(), find_problems(ours)) == (set(), [])


def check_group(group):
    for variables in (group.get("hosts") or {"": {}}).values():
        check_variables({**group.get("vars", {}), **(variables or {})})


def check_source(source):
    documented = constant(f"inventory.{source['plugin'].removeprefix('acme.accel.')}", "DOCUMENTATION")["options"]
    assert source.keys() - documented.keys() - {"compose", "groups", "keyed_groups"} == set()
    keys = [group["key"] for group in source.get("keyed_groups", [])]
    for expression in (*keys, *source.get("groups", {}).values(), *source.get("compose", {}).values()):
        jinja2.Environment().compile_expression(expression)


def check_yaml(value):
    if isinstance(value, list) and "match" in value[0]:
        check_variables({"accel_devices": value})
    elif isinstance(value, list):
        for task in value:
            (module,) = [key for key in task if key.startswith("acme.accel.")]
            check_module(module, task[module] or {})
    elif "plugin" in value:
        check_source(value)
    elif value.get("kind") == "BareMetalHost":
        host = Host(value)
        assert host.is_gated
        check_variables({"accel_bmc": host.bmc(), "accel_nested": host.cards()})
    elif all(isinstance(each, dict) and each.keys() <= {"hosts", "vars"} for each in value.values()):
        for group in value.values():
            check_group(group)
    else:
        check_variables(value)


def values_of(flag, words):
    return [value for word, value in pairwise(words) if word == flag]


def check_playbook_command(words):
    (playbook,) = [word.removeprefix("acme.accel.") for word in words if word.startswith("acme.accel.")]
    assert (COLLECTION / f"playbooks/{playbook}.yml").is_file()
    check_variables(dict(value.split("=", 1) for value in values_of("-e", words)))


def check_command(words):
    program = words[0]
    if program == "make":
        assert f"\n{words[1]}:" in (PROJECT / "Makefile").read_text()
    elif program == "ansible-playbook":
        check_playbook_command(words)
    elif program == "ansible":
        (arguments,) = values_of("-a", words) or [""]
        check_module(
            *values_of("-m", words), json.loads(arguments) if arguments.startswith("{") else parse_kv(arguments)
        )
    elif program == "accel-scrub":
        console._parser().parse_args(words[1:])
    elif words[:3] == ["python", "-m", "lab"]:
        lab_parser().parse_args(words[3:])
    assert [word for word in words if word.startswith("deploy/") and not (PROJECT / word).exists()] == []


def check_shell(text):
    subprocess.run(["sh", "-n"], input=text, text=True, check=True)
    for line in text.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            check_command(words)


def check_json(text):
    assert all(isinstance(json.loads(line), dict) for line in text.splitlines())


CHECKS = {
    "sh": check_shell,
    "json": check_json,
    "yaml": lambda text: check_yaml(yaml.safe_load(text)),
    "ini": lambda text: configparser.ConfigParser().read_string(text),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_an_example_in_the_manual(name, monkeypatch):
    language, text = BLOCKS[name]
    # The guide to a first server exports these.
    for key in ("USERNAME", "PASSWORD"):
        monkeypatch.setenv(f"ACCEL_BMC_{key}", "given")
    CHECKS[language](text)


@pytest.mark.parametrize("name", PLUGINS)
def test_a_plugins_examples(name):
    examples = constant(name, "EXAMPLES")
    if name.startswith(("modules", "inventory")):
        check_yaml(examples)
    else:
        (template,) = examples.values()
        jinja2.Environment().parse(template)
    assert f"acme.accel.{name.partition('.')[2]}" in str(examples)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert target.exists(), path
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
