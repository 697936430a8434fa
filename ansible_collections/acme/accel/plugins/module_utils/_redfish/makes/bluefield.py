"""A BlueField's own BMC, as far as its firmware goes. The rules are those of NVIDIA's dpu-update."""

from __future__ import annotations

from ...errors import AccelError
from ..documents import Document, RefusedError, link, string
from .openbmc import OpenBmc

_ROOT_OF_TRUST = "Bluefield_FW_ERoT"


class BlueFieldBmc(OpenBmc):
    def is_this(self) -> bool:
        named = f"{string(self.system, 'Id')} {string(self.system, 'Model')}".lower()
        return self._is_branded("Nvidia") and "bluefield" in named

    def require_updatable(self, component: Document) -> None:
        if string(component, "Id") == "DPU_OS":
            raise AccelError("a bundle erases the card's disk", "Install it with `nested_device`, or `provision`.")

    def upload_parameters(self, component: Document) -> Document:
        # Or it skips a package that is no newer than what it has.
        return {"ForceUpdate": True}

    def fetch_parameters(self, component: Document, image: str) -> Document:
        # NVIDIA's bmcweb, update_service.hpp: the host ends at the first slash, and the target starts without one.
        scheme, _, location = image.partition("://")
        target = str(link(component)).lstrip("/")
        return {"TransferProtocol": scheme.upper(), "ImageURI": location, "Targets": [target]}

    def restarts_bmc(self, component: Document) -> bool:
        return string(component, "Id") == _ROOT_OF_TRUST or super().restarts_bmc(component)

    def restart_bmc(self, component: Document) -> bool:
        if string(component, "Id") != _ROOT_OF_TRUST:
            return super().restart_bmc(component)
        chassis = next(iter(self.session.members(component, "RelatedItem")), None)
        target = string(chassis, "Actions", "#Chassis.Reset", "target")
        try:
            # Its ActionInfo offers only PowerCycle, which bmcweb refuses for a root of trust.
            return bool(target and self.session.post(target, {"ResetType": "GracefulRestart"}))
        except RefusedError as error:
            if "ActionNotSupported" not in error.message_ids:
                raise
            return False

    def starts_at(self, component: Document) -> str:
        return "the server's next power cycle"
