"""OpenStack Cyborg itself, behind the lab's Keystone: its API, its conductor and, when asked, its agent.

They share one process, because the message bus is in memory.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import requests

from lab.errors import LabError
from lab.keystone import Keystone
from lab.wsgi import serve

# Cyborg has this in its links, wherever it is served.
PREFIX = "/accelerator"
AGENT_PATH = "/lab/agent"
CONFIG = """\
[DEFAULT]
transport_url = fake://
[api]
api_paste_config = {prefix}/etc/cyborg/api-paste.ini
[database]
connection = sqlite:///{directory}/cyborg.db
sqlite_synchronous = false
[keystone_authtoken]
{login}
[placement]
{login}
endpoint_override = {placement}
[nova]
{login}
endpoint_override = {nova}
"""


class Cyborg:
    def __init__(self, url: str, log: Path) -> None:
        self.url, self._log = url, log

    def run_agent(self, host: str, directory: Path, lspci: str) -> None:
        """Start an agent with the settings in `directory`, and have it report what `lspci` shows, once."""
        body = {"host": host, "directory": str(directory), "lspci": lspci}
        if not requests.post(self.url + AGENT_PATH, json=body, timeout=120).ok:
            raise LabError(f"Cyborg's agent failed. See {self._log}.")


def _run_agent(host: str, directory: str, lspci: str) -> None:
    from cyborg import conf, context
    from cyborg.agent.manager import AgentManager
    from oslo_config import cfg

    parsed = cfg.ConfigOpts()
    parsed.register_opts(conf.agent.opts, group="agent")
    parsed.register_opts(conf.devices.pci_opts, group="pci")
    sources = {"file": Path(directory, "cyborg.conf"), "dir": Path(directory, "cyborg.conf.d")}
    arguments = [f"--config-{kind}={path}" for kind, path in sources.items() if path.exists()]
    parsed(arguments, default_config_files=[], default_config_dirs=[])
    for group in ("agent", "pci"):
        for name, value in parsed[group].items():
            conf.CONF.set_override(name, value, group)
    conf.CONF.set_override("host", host)
    with (
        mock.patch("cyborg.accelerator.drivers.pci.utils.get_pci_devices", return_value=(lspci, "")),
        mock.patch("cyborg.accelerator.common.utils.lspci_privileged", return_value=lspci),
    ):
        AgentManager("cyborg-agent").update_available_resource(context.get_admin_context())


def application() -> Any:
    """Runs in gunicorn."""
    # First, because it chooses how Cyborg runs its threads.
    import cyborg.cmd  # noqa: F401  # isort: skip
    from cyborg.api import app
    from cyborg.common import constants, service
    from cyborg.conf import CONF
    from cyborg.db.sqlalchemy import models
    from sqlalchemy import create_engine

    service.prepare_service(["cyborg", "--config-file", os.environ["ACCEL_LAB_CONFIG"]])
    # Its migrations do not run on SQLite.
    models.Base.metadata.create_all(create_engine(CONF.database.connection))
    api = app.load_app()
    service.RPCService("cyborg.conductor.manager", "ConductorManager", constants.CONDUCTOR_TOPIC).start()

    # The conductor's threads would keep the process from ending.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))

    def with_agent(environ: dict[str, Any], start_response: Any) -> Any:
        if environ["PATH_INFO"] != AGENT_PATH:
            return api(environ, start_response)
        _run_agent(**json.load(environ["wsgi.input"]))
        start_response("204 No Content", [])
        return []

    return with_agent


@contextmanager
def run_cyborg(directory: Path, keystone: Keystone, placement_url: str, nova_url: str) -> Iterator[Cyborg]:
    config, log = directory / "cyborg.conf", directory / "cyborg.log"
    places = {"prefix": sys.prefix, "directory": directory, "placement": placement_url, "nova": nova_url}
    config.write_text(CONFIG.format(login=keystone.login_lines(), **places))
    with serve("lab.cyborg:application()", log, ACCEL_LAB_CONFIG=str(config), SCRIPT_NAME=PREFIX) as url:
        yield Cyborg(url + PREFIX, log)
