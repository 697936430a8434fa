"""An empty Python and an empty home outside the checkout, and the four ways to install the collection there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from lab.conda import conda_programs
from lab.playbooks import PROJECT

UV = Path(sys.executable).with_name("uv")
# The newest ansible-core needs a newer Python than the oldest that the collection supports.
CORES = {
    "2.19": ("ansible-core==2.19.*", lambda: sys.executable),
    "newest": ("ansible-core", lambda: conda_programs("python=3.13") / "python"),
}


def check(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


def publish(directory):
    """A git repository of the working tree, whether or not that is committed."""
    shutil.copytree(PROJECT / "ansible_collections", directory / "ansible_collections")
    for name in ("pyproject.toml", "README.md", "COPYING", ".gitignore"):
        shutil.copy(PROJECT / name, directory)
    author = ("-c", "user.name=lab", "-c", "user.email=lab@example.org")
    for command in (["init", "-qb", "main"], ["add", "."], [*author, "commit", "-qm", "release"]):
        check("git", *command, cwd=directory)
    return directory


class Controller:
    def __init__(self, directory, core, repository):
        self.home, self.repository, self.python = directory, repository, directory / "venv/bin/python"
        requirement, find_python = CORES[core]
        check(find_python(), "-m", "venv", "--without-pip", directory / "venv")
        self._uv("install", requirement)
        self.collection = directory / ".ansible/collections/ansible_collections/acme/accel"

    def _uv(self, verb, *arguments):
        check(UV, "pip", verb, "--quiet", "--python", self.python, *arguments)

    def command(self, program, *arguments, **environment):
        variables = {"HOME": str(self.home), "PATH": os.defpath, "LANG": "C.UTF-8", **environment}
        command = [self.python.with_name(program), *arguments]
        return subprocess.run(command, env=variables, cwd=self.home, input="", capture_output=True, text=True)

    def run(self, program, *arguments, **environment):
        done = self.command(program, *arguments, **environment)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
        return done.stdout

    def remove(self):
        shutil.rmtree(self.collection, ignore_errors=True)
        self._uv("uninstall", "acme-accel")

    def install_tarball(self):
        built = self.home / "built"
        self.run(
            "ansible-galaxy",
            "collection",
            "build",
            "--force",
            "--output-path",
            built,
            self.repository / "ansible_collections/acme/accel",
        )
        self.run("ansible-galaxy", "collection", "install", "--offline", *built.glob("*.tar.gz"))

    def install_requirements(self):
        self._uv("install", "--requirement", self.collection / "requirements.txt")

    def tarball(self):
        self.install_tarball()
        self.install_requirements()

    def git_collection(self):
        self.run(
            "ansible-galaxy",
            "collection",
            "install",
            f"git+file://{self.repository}#/ansible_collections/acme/accel,main",
        )
        self.install_requirements()

    def wheel(self):
        check(UV, "build", "--quiet", "--wheel", "--out-dir", self.home / "built", self.repository)
        self._uv("install", *(self.home / "built").glob("*.whl"))

    def pip_from_git(self):
        # uv first, only because pip takes far longer over the libraries.
        self._uv("install", "--requirement", self.repository / "pyproject.toml")
        check(
            sys.executable, "-m", "pip", "--python", self.python, "install", "--quiet", f"git+file://{self.repository}"
        )
