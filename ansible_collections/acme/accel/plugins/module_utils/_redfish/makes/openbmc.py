"""OpenBMC, as NVIDIA builds it for a GH200 or a GB300."""

from __future__ import annotations

from ..documents import Document, string
from .standard import Make


class OpenBmc(Make):
    # NVIDIA's bmcweb, virtual_media.hpp.
    image_schemes = ("https", "smb")

    def is_this(self) -> bool:
        return (string(self.manager, "Model") or "").lower() == "openbmc"

    def takes_images(self, drive: Document) -> bool:
        # A slot with no such action is fed by a browser.
        return bool(string(drive, "Actions", "#VirtualMedia.InsertMedia", "target"))
