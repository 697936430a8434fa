"""A DPU behind its host's BMC, nested as in DMTF's SmartNIC mockup.

The mockup gives it no way to install. This one has a boot override and a virtual drive, as the schema allows.
"""

from lab.redfish.boot import Override
from lab.redfish.card import IsoCard
from lab.redfish.service import ROOT, Handler, Json, choice, link, resource
from lab.redfish.world import World

HOST_CHASSIS = f"{ROOT}/Chassis/System.Embedded.1"
HOST_MANAGER = f"{ROOT}/Managers/iDRAC.Embedded.1"


class StandardDpu(IsoCard):
    model = "9900"

    def __init__(self, world: World, name: str, serial: str) -> None:
        self.world, self.name, self.serial = world, name, serial
        self.system, self._chassis = f"{ROOT}/Systems/{name}-SoC", f"{ROOT}/Chassis/{name}"
        self._reset = f"{self.system}/Actions/ComputerSystem.Reset"
        self._powered = False
        self.set_up(Override(lambda fault: world.has_fault(name, fault), ["None", "Cd", "Hdd"]), has_os=False)

    def power_on(self) -> None:
        self._powered = True
        self.restart()

    def power_off(self) -> None:
        self._powered = False
        self.halt()

    def _restart_on_request(self, body: Json) -> None:
        choice(body, "ResetType", ["ForceRestart"] if self._powered else [])
        self.restart()

    def hosted_writes(self) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", self._reset): self._restart_on_request,
            ("PATCH", self.system): self.override.patch,
            **self.drive.writes(f"{self.system}/VirtualMedia/1"),
        }

    def hosted_documents(self) -> dict[str, Json]:
        identity = {"Model": self.model, "SerialNumber": self.serial}
        return {
            **resource(
                self.system,
                "ComputerSystem.v1_27_0",
                SystemType="DPU",
                PowerState="On" if self._powered else "Off",
                Status={
                    "State": "Enabled",
                    "Health": "Critical" if self.world.has_fault(self.name, "unhealthy") else "OK",
                },
                Boot=self.override.document(),
                VirtualMedia=link(f"{self.system}/VirtualMedia"),
                Actions={"#ComputerSystem.Reset": {"target": self._reset}},
                Links={"Chassis": [link(self._chassis)], "ManagedBy": [link(HOST_MANAGER)]},
                **identity,
            ),
            **resource(
                self._chassis,
                "Chassis.v1_23_0",
                ChassisType="Card",
                Links={"ComputerSystems": [link(self.system)], "ContainedBy": link(HOST_CHASSIS)},
                **identity,
            ),
            **self.drive.documents(f"{self.system}/VirtualMedia/1"),
        }
