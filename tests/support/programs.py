"""Ansible's other commands, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from lab.playbooks import PROJECT, ansible_environment

ACTION_GROUPS = yaml.safe_load((PROJECT / "ansible_collections/acme/accel/meta/runtime.yml").read_text())[
    "action_groups"
]


def another_python(directory):
    """This Python under another name. It is not taken for the controller's own, so tasks run as ordinary modules."""
    (directory / "python").symlink_to(sys.prefix)
    return str(directory / "python/bin/python")


def ansible(directory, program, *arguments):
    return subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        env=ansible_environment(directory),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def ad_hoc(directory, module, arguments, *flags):
    """`ansible localhost -m`, with `key=value` arguments. It must succeed."""
    command = ["localhost", "-m", f"acme.accel.{module}", "-a", arguments, "--tree", directory, *flags]
    done = ansible(directory, "ansible", *command)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((directory / "localhost").read_text())


def list_inventory(directory, source):
    """What `ansible-inventory --list` prints, and the same without its marks for text that is never a template."""
    done = ansible(directory, "ansible-inventory", "-i", source, "--list")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout, json.loads(done.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))
