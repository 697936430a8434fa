"""The simulator, through DMTF's client and against the captures that it was modelled on."""

import pytest
import redfish

from lab.processes import wait_until
from lab.redfish import bluefield, server
from tests.support.services import in_production, in_setup


def client(machine, name):
    bmc = machine.bmcs[name]
    session = redfish.redfish_client(
        bmc["address"], bmc["username"], bmc["password"], cafile=bmc["ca_path"], max_retry=0
    )
    session.login(auth="session")
    return session


def test_a_card_has_no_power_while_its_server_is_off(machine):
    with pytest.raises(redfish.rest.v1.RetriesExhaustedError):
        client(machine, "dpu0")
    assert client(in_setup(machine), "dpu0").get(bluefield.SYSTEM).dict["PowerState"] == "On"


def test_a_server_that_boots_before_its_cards_is_unhealthy(machine):
    machine.server.has_os, machine.world.delays.card_boot = True, 60
    bmc = client(machine, "gpu01")
    assert bmc.post(server.RESET, body={"ResetType": "On"}).status == 204
    wait_until(lambda: machine.server.progress == "OSRunning", "the boot")
    assert bmc.get(server.SYSTEM).dict["Status"]["Health"] == "Critical"


def test_it_refuses_what_real_bmcs_refuse(machine):
    bmc, card = client(in_production(machine), "gpu01"), client(machine, "dpu0")
    update = {"TransferProtocol": "HTTP", "ImageURI": "a/b.bfb", "Targets": [f"{bluefield.FIRMWARE}/DPU_OS"[1:]]}
    assert bmc.patch(server.SYSTEM, body={"Boot": {}}).status == 428
    assert bmc.patch(server.SYSTEM, body={"Boot": {}}, headers={"If-Match": '"old"'}).status == 412
    assert bmc.post(server.RESET, body={"ResetType": "On"}).status == 409
    assert bmc.post(f"{server.SYSTEM}/VirtualMedia/1/Actions/VirtualMedia.EjectMedia", body={}).status == 500
    assert "rshim0" in card.post(bluefield.SIMPLE_UPDATE, body=update).text
    bmc.logout()
    assert bmc.get(server.SYSTEM).status == 401
    assert len(machine.world.writes()) == 5


def invented(ours, real, path=""):
    if isinstance(ours, dict):
        return [
            found
            for key in ours
            for found in (invented(ours[key], real[key], f"{path}/{key}") if key in real else [f"{path}/{key}"])
        ]
    return []


@pytest.mark.parametrize(("name", "part"), [("bluefield3-bmc", 1), ("dell-r750-2x-bluefield3", 0)])
def test_it_has_no_resource_or_property_that_the_real_bmc_lacks(machine, capture, name, part):
    ours = [in_production(machine).server, machine.cards[0]][part].documents()
    # An iDRAC has the version in each firmware id.
    assert [path for path in invented(ours, capture(name)) if "/FirmwareInventory/" not in path or part] == []
