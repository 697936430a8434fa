"""A run that has ended does nothing more, and shows no signature while it lasts."""

import signal

import psutil
import pytest

from lab.playbooks import start_playbook
from lab.processes import wait_until
from lab.redfish.boot import INSTALLER_URL
from lab.redfish.service import RedfishError
from tests.support.servers import events
from tests.support.services import PATHS, host_variables, in_production

pytestmark = pytest.mark.parametrize("path", PATHS)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL], ids=["a closed terminal", "kill"])
def test_no_worker_outlives_its_run_to_erase_a_server(new_machine, inventory, tmp_path, ending):
    machine = new_machine(cards=[])
    hosts = inventory(gpu01=host_variables(machine) | {"accel_boot_timeout": 8})
    with start_playbook(tmp_path, hosts, "provision", "-e", "accel_erase=gpu01:os") as run:
        wait_until(lambda: "no boot device" in events(machine), "the empty disk")
        run.send_signal(ending)
        run.wait()
    wait_until(lambda: not machine.server.sessions, "the logout", 30)
    assert events(machine) == ["power on", "no boot device"]


def test_a_second_signal_does_not_cut_the_logout_short(new_machine, inventory, tmp_path):
    machine, workers = new_machine(), []
    machine.world.delays.transfer = 600
    card = machine.cards[0]

    def handle(method, *rest, answer=card.handle):
        if method == "DELETE":
            for worker in workers:
                worker.terminate()
        return answer(method, *rest)

    card.handle = handle
    with start_playbook(tmp_path, inventory(gpu01=host_variables(machine)), "provision") as run:
        wait_until(lambda: ("dpu0", "update started") in machine.world.events(), "the update")
        port = int(machine.bmcs["dpu0"]["address"].rpartition(":")[2])
        below = psutil.Process(run.pid).children(recursive=True)
        workers += [
            each for each in below if any(link.raddr and link.raddr.port == port for link in each.net_connections())
        ]
        assert workers
        run.send_signal(signal.SIGINT)
        wait_until(lambda: not machine.server.sessions and not card.sessions, "both logouts", 10)


def test_the_signature_of_an_image_is_in_no_output(new_machine, playbook):
    machine = in_production(new_machine())

    def insert(body):
        raise RedfishError(400, "ResourceMissingAtURI", f"Not found: {body['Image'].replace('%2B', '+')}")

    machine.server.drive._insert = insert
    query = "?Expires=3600&Signature=dead%2BbeefSECRET"
    variables = host_variables(machine) | {"accel_image": INSTALLER_URL + query}
    variables["accel_nested"][0] |= {"version": None, "image": variables["accel_nested"][0]["image"] + query}
    flags = ["-vvvv", "--diff", "-e", "accel_reinstall=gpu01:os,gpu01:dpu0", "-e", "accel_interrupt=gpu01"]
    output = "".join(playbook("provision", *flags, *more, gpu01=variables).output for more in ([], ["--check"]))
    assert f"Not found: {INSTALLER_URL}?********" in output
    assert "beefSECRET" not in output
