"""The names in a form that uploads an update."""

from __future__ import annotations

from typing import NamedTuple


class UploadForm(NamedTuple):
    uri: str
    """The update service's property that says where the form goes."""
    parameters: str
    file: str
    token: str | None = None
    """Where the BMC wants the session's token again, as a field and as a cookie."""


MULTIPART = UploadForm("MultipartHttpPushUri", "UpdateParameters", "UpdateFile")
