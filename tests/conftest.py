import gzip
import json
import os
import sys

import pytest
from hypothesis import settings

from lab.lspci import CAPTURES
from lab.playbooks import PROJECT

os.environ["ANSIBLE_COLLECTIONS_PATH"] = str(PROJECT)
os.environ["ANSIBLE_PYTHON_INTERPRETER"] = sys.executable

GIVING_WAY = 4

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


def pytest_sessionstart(session):
    # Not `pytest_plugins`: nothing may import the collection before pytest-ansible has set up Ansible's loader.
    for name in ("guest", "host", "services", "keystone", "cloud", "ironic", "metal3"):
        session.config.pluginmanager.import_plugin(f"tests.support.{name}")


def pytest_runtest_setup(item):
    # The guest's tests run one after another, and take the longest. So the other workers give way to theirs.
    if "PYTEST_XDIST_WORKER" in os.environ and item.path.parent.name != "guest":
        os.nice(max(0, GIVING_WAY - os.nice(0)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI nothing may be skipped: {report.longrepr}"
    return report


@pytest.fixture
def capture():
    """Loads a capture of a real BMC, as a mapping from path to document."""
    directory = CAPTURES / "redfish"
    if not directory.is_dir():
        pytest.skip("set ACCEL_CAPTURES to the directory that holds the captures of real hardware")
    return lambda name: json.loads(gzip.decompress((directory / name / "documents.json.gz").read_bytes()))
