"""Other people's code as the judge: DMTF's validator of our simulator, and sushy-tools' emulator of our modules."""

import csv
import functools
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import bcrypt
import pytest
import requests

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.playbooks import PROJECT
from lab.processes import end, spawn
from lab.redfish.systems import ListeningPort
from tests.support.services import call, in_production

# The validator would also search the network by multicast. Here it may reach the simulator, and nothing else.
VALIDATE = """
import sys
from redfish_protocol_validator import console_scripts, utils
simulator = ("127.0.0.1", int(sys.argv.pop(1)))
def keep_to_simulator(event, arguments):
    if event in ("socket.connect", "socket.sendto") and tuple(arguments[1][:2]) != simulator:
        raise OSError("not the simulator")
sys.addaudithook(keep_to_simulator)
utils.discover_ssdp = lambda *arguments, **options: {}
console_scripts.main()
"""


@pytest.mark.parametrize("part", ["gpu01", "dpu0"])
def test_the_simulator_fails_just_what_the_docs_list_of_dmtfs_protocol_validator(machine, tmp_path, part):
    bmc = in_production(machine).bmcs[part]
    options = [
        "-r",
        bmc["address"],
        "-u",
        bmc["username"],
        f"--password={bmc['password']}",
        "--ca-bundle",
        bmc["ca_path"],
    ]
    command = [sys.executable, "-c", VALIDATE, bmc["address"].rpartition(":")[2], *options]
    done = subprocess.run(
        [*command, "--avoid-http-redirect", "--report-type", "tsv"],
        cwd=tmp_path,
        env={**os.environ, "REQUESTS_CA_BUNDLE": bmc["ca_path"]},
        capture_output=True,
        text=True,
    )
    reports = list(tmp_path.glob("reports/*.tsv"))
    assert reports, done.stderr
    rows = list(csv.DictReader(reports[0].read_text().splitlines(), delimiter="\t"))
    documented = set(re.findall(r"`((?:PROTO|REQ|RESP|SEC|SERV)_\w+)`", (PROJECT / "docs/lab.md").read_text()))
    assert {row["Assertion"] for row in rows if row["Result"] == "FAIL"} == documented
    assert sum(row["Result"] == "PASS" for row in rows) > 100


@pytest.fixture
def emulator(tmp_path):
    (tmp_path / "users").write_bytes(b"admin:" + bcrypt.hashpw(b"emulated", bcrypt.gensalt(4)))
    settings = {"FAKE_DRIVER": True, "STATE_DIR": str(tmp_path / "state"), "AUTH_FILE": str(tmp_path / "users")}
    (tmp_path / "emulator.conf").write_text(
        "".join(f"SUSHY_EMULATOR_{key} = {value!r}\n" for key, value in settings.items())
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options = ["--no-control-socket", "--bind", f"fd://{listener.fileno()}", "sushy_tools.emulator.main:app"]
        environment = {
            "SUSHY_EMULATOR_CONFIG": str(tmp_path / "emulator.conf"),
            "TMPDIR": str(tmp_path),
            "PATH": "/usr/bin",
        }
        process = spawn(
            [sys.executable, "-m", "gunicorn", *options],
            tmp_path / "log",
            env=environment,
            pass_fds=[listener.fileno()],
        )
    yield {"address": address, "username": "admin", "password": "emulated"}
    end(process)


@pytest.fixture
def image_server(tmp_path):
    (tmp_path / "compute.iso").write_text("an installer")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/compute.iso"
        server.shutdown()


def test_a_server_is_read_booted_from_an_image_and_stopped_on_sushy_tools(emulator, image_server):
    def get(path):
        return requests.get(emulator["address"] + path, auth=("admin", "emulated"), timeout=30).json()

    system = call("bmc_info", **emulator)["system"]
    assert system["power"] == "Off"
    with pytest.raises(AccelError, match="refused the user admin"):
        call("bmc_info", **{**emulator, "password": "wrong"})
    with pytest.raises(AccelError, match="cannot hold it in firmware setup"):
        call("bmc_server", **emulator, server="a", state="setup", boot_timeout=15)

    # The emulator runs no OS, so one starts answering here once it is on, with the image as its boot device.
    system_os, done = ListeningPort(), threading.Event()

    def play_the_os():
        while not done.wait(0.3):
            now = get(system["path"])
            inserted = get(f"{system['path']}/VirtualMedia/Cd")["Inserted"]
            if (now["PowerState"], now["Boot"]["BootSourceOverrideTarget"], inserted) == ("On", "Cd", True):
                return system_os.start()
        return None

    threading.Thread(target=play_the_os, daemon=True).start()
    options = {
        "server": "a",
        "image": image_server,
        "ready": {"host": "127.0.0.1", "port": system_os.ssh_port},
        "install_timeout": 60,
    }
    try:
        # The emulator shows neither a self-test nor the use of an override, so nothing can prove an install.
        with pytest.raises(AccelError, match="no second was seen"):
            call("bmc_server", **emulator, **options, reinstall="a:os")
    finally:
        done.set()
    assert get(system["path"])["Boot"]["BootSourceOverrideTarget"] == "Hdd"
    assert not get(f"{system['path']}/VirtualMedia/Cd")["Inserted"]
    assert not call("bmc_server", **emulator, **options)["changed"]
    call("bmc_server", **emulator, server="a", state="stopped", interrupt="a")
    assert get(system["path"])["PowerState"] == "Off"
