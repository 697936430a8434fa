"""Rules about the collection itself."""

import ast
import importlib
import subprocess
import sys
import tomllib

import pytest
import yaml

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import unpacking
from ansible_collections.acme.accel.plugins.plugin_utils.host_program import pack, sources
from lab.placement import GATE_POLICIES
from lab.playbooks import PROJECT

COLLECTION = PROJECT / "ansible_collections/acme/accel"
UTILS = COLLECTION / "plugins/module_utils"
# The others are actions alone.
MODULES = sorted(path.stem for path in (COLLECTION / "plugins/modules").glob("*.py") if "def main" in path.read_text())


def plugin(name):
    return importlib.import_module(f"ansible_collections.acme.accel.plugins.{name}")


def documented_options(module):
    documentation = yaml.safe_load(module.DOCUMENTATION)
    options = {}
    for fragment in documentation["extends_documentation_fragment"]:
        name, _, part = fragment.removeprefix("acme.accel.").partition(".")
        text = getattr(plugin(f"doc_fragments.{name}").ModuleDocFragment, part.upper() or "DOCUMENTATION")
        options |= yaml.safe_load(text)["options"]
    return options | documentation.get("options", {})


def comparable(options, nested):
    return {
        name: {
            **{key: option.get(key) for key in ("type", "elements", "default", "required", "aliases")},
            "choices": sorted(option.get("choices", [])),
            "nested": comparable(option.get(nested, {}), nested),
        }
        for name, option in options.items()
    }


@pytest.mark.parametrize("name", MODULES)
def test_documentation_agrees_with_the_argument_spec(name):
    module = plugin(f"modules.{name}")
    assert comparable(documented_options(module), "suboptions") == comparable(module.ARGUMENT_SPEC, "options")


def test_every_module_is_in_one_action_group():
    groups = yaml.safe_load((COLLECTION / "meta/runtime.yml").read_text())["action_groups"]
    assert sorted(name for members in groups.values() for name in members) == MODULES


@pytest.mark.parametrize(
    ("layer", "allowed"),
    [
        ("_redfish", []),
        ("_host", []),
        ("cloud", []),
        ("nova", []),
        ("_agent", ["_host", "cloud"]),
        ("gate", ["_redfish", "cloud"]),
    ],
)
def test_layers_keep_to_themselves(layer, allowed):
    imported = {
        node.module.split(".")[0]
        for path in (UTILS / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module and node.level in (0, len(path.relative_to(UTILS).parts))
    }
    assert imported & {"_redfish", "_host", "cloud", "nova", "_agent", "gate", "ansible", "ansible_module"} == set(
        allowed
    )


def test_shared_code_does_not_import_the_agent():
    assert [
        path.name for path in (*UTILS.glob("*.py"), *UTILS.glob("_core/*.py")) if "_agent" in path.read_text()
    ] == []


def test_the_decision_can_neither_read_nor_write():
    imported = {
        name.rpartition(".")[2]
        for path in (UTILS / "_agent/decision").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for name in ([node.module] if getattr(node, "module", None) else [each.name for each in node.names])
    }
    assert imported == {
        "__future__",
        "abc",
        "actions",
        "domains",
        "errors",
        "firmware",
        "owners",
        "seen",
        "signs",
        "states",
        "typing",
    }


def test_the_host_program_runs_on_the_standard_library_alone(tmp_path):
    program = tmp_path / "accel-scrub"
    program.write_bytes(pack(sources()))
    done = subprocess.run([sys.executable, "-I", "-S", program, "--help"], capture_output=True, text=True)
    assert (done.returncode, "rebaseline" in done.stdout) == (0, True)


def test_the_hook_gets_each_release_once_compiled_and_whole(host):
    code = paths.HOOK_CODE
    host.write(paths.PROGRAM, pack({**sources(), "stale.py": b""}))
    assert [unpacking.unpack() for _ in range(2)] == [True, False]
    host.write(paths.PROGRAM, pack(sources()))
    assert (unpacking.unpack(), (code / "stale.py").exists(), len(list(code.parent.iterdir()))) == (True, False, 2)
    unpacking.require_current_program()
    command = [sys.executable, "-IBS", code / "run.py", "hook", "instance-1", "started"]
    # From its bundle alone and, as after an upgrade of Python, from its source alone.
    for part in (code / "acme_accel", code / sys.implementation.cache_tag):
        aside = part.rename(code / "aside")
        assert subprocess.run(command, input=b"").returncode == 0
        aside.rename(part)


def test_the_role_installs_where_the_program_looks():
    tasks = "".join(path.read_text() for path in (COLLECTION / "roles/protect/tasks").iterdir())
    assert f"dest: {paths.PROGRAM}\n" in tasks
    assert f"{paths.HOOK_CODE}/run.py" in (COLLECTION / "roles/protect/files" / paths.HOOK.name).read_text()
    for path in (paths.HOOK, paths.UNIT, paths.CREDENTIAL):
        assert f"src: {path.name}\n" in tasks
        assert f"dest: {path.parent}/\n" in tasks


def test_the_documented_policy_is_the_one_that_the_lab_tests():
    page = (PROJECT / "docs/credential.md").read_text()
    assert [line.split('"')[1] for line in page.splitlines() if line.startswith('"placement:')] == GATE_POLICIES


def test_versions_agree():
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((COLLECTION / "galaxy.yml").read_text())["version"] == version


def test_the_wheel_and_the_collection_need_the_same_libraries():
    wheel = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert ["ansible-core>=2.19", *(COLLECTION / "requirements.txt").read_text().split()] == wheel


def test_every_listed_guard_is_still_in_the_source():
    guards = tomllib.loads((PROJECT / "tests/guards.toml").read_text())
    counts = {name: (COLLECTION / guard["file"]).read_text().count(guard["take_out"]) for name, guard in guards.items()}
    assert {name: count for name, count in counts.items() if count != 1} == {}
