"""OpenBMC, as NVIDIA builds it for a GH200 or a GB300."""

from __future__ import annotations

import re
from functools import cached_property

from ..components import is_on_gpu_tray
from ..documents import Document, dig, link, links, string
from .standard import Make


class OpenBmc(Make):
    # NVIDIA's bmcweb, virtual_media.hpp.
    image_schemes = ("https", "smb")

    def is_this(self) -> bool:
        return (string(self.manager, "Model") or "").lower() == "openbmc"

    def takes_images(self, drive: Document) -> bool:
        # A slot with no such action is fed by a browser.
        return bool(string(drive, "Actions", "#VirtualMedia.InsertMedia", "target"))

    def upload_parameters(self, component: Document) -> Document:
        # nvfwupd's gb200_rftarget.py: a package is for the compute tray, or else for the BMC's.
        if re.search(r"\bGB(\d00)?\b", f"{string(self.session.root, 'Product')} {string(self.system, 'Model')}"):
            return {"Targets": ["/redfish/v1/Chassis/HGX_Chassis_0"] if is_on_gpu_tray(component) else []}
        # libredfish's nvidia_gh200.rs.
        return {} if self._is_branded("Nvidia") else super().upload_parameters(component)

    @cached_property
    def _roots_of_trust(self) -> list[str]:
        chassis = self.session.find(link(self.session.root, "Chassis"))
        return [path for path in links(chassis, "Members") if "ERoT" in path]

    def busy_with(self) -> str | None:
        # nvfwupd and dpu-update both wait for this.
        for path in self._roots_of_trust:
            shown = dig(self.session.find(path, optional=True), "Oem", "Nvidia")
            status = string(shown, "BackgroundCopyStatus")
            if status == "InProgress" or (status == "Pending" and dig(shown, "AutomaticBackgroundCopyEnabled")):
                return f"{path.rpartition('/')[2]} has not finished the background copy of its last update"
        return None
