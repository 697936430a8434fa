"""The request that gives a BMC an update, held against all that the BMC says it takes."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import AccelError
from .actions import Action
from .documents import Document, array, canonical, dig, string
from .tasks import Task

if TYPE_CHECKING:
    from requests import Response

    from .makes.standard import Make


@dataclass(frozen=True)
class UpdateRequest:
    make: Make
    uri: str
    parameters: Document
    file: Path | None = None

    def send(self, timeout: int) -> Response:
        if self.file:
            return self.make.session.upload(self.uri, self.parameters, self.file, timeout, self.make.upload_form)
        return self.make.session.post(self.uri, self.parameters)

    def started(self, task: Task) -> bool | None:
        """Whether the task came of a request like this one. None where the BMC's record does not tell."""
        try:
            recorded = json.loads(task.request or "")
        except ValueError:
            return None
        image, targets = string(recorded, "ImageURI"), array(recorded, "Targets")
        if targets and self.parameters.get("Targets") and targets != self.parameters["Targets"]:
            return False
        return image == self.parameters.get("ImageURI") if image else None


def prepare(make: Make, component: Document, source: str | Path, send_target: bool) -> UpdateRequest:
    """Fails, without a write, if the BMC could not take it."""
    if make.update_service.get("ServiceEnabled") is False:
        raise AccelError("the BMC's update service is turned off", "Turn it on.")
    if send_target and component.get("Updateable") is False:
        raise AccelError(
            "the BMC says that it cannot update this component",
            "If it comes in another component's package, name that one, or set `send_target: false`.",
        )
    make.require_updatable(component)
    if isinstance(source, Path):
        return _upload(make, source, _aimed(make.upload_parameters(component), send_target))
    return _fetch(make, source, _aimed(make.fetch_parameters(component, source), send_target))


def _aimed(parameters: Document, send_target: bool) -> Document:
    # An empty list names nothing, and some makes want it.
    return {key: value for key, value in parameters.items() if send_target or key != "Targets" or not value}


def _upload(make: Make, file: Path, parameters: Document) -> UpdateRequest:
    uri, limit = string(make.update_service, make.upload_form.uri), dig(make.update_service, "MaxImageSizeBytes")
    if not (file.is_file() and file.stat().st_size):
        raise AccelError(f"{file} is empty, or is not a file", "Correct `src`.")
    if isinstance(limit, int) and file.stat().st_size > limit > 0:
        raise AccelError(f"{file} is over the {limit} bytes that the BMC takes", "Serve it, and give `image`.")
    if not uri:
        raise AccelError("the BMC takes no uploads", "Serve the file, and give `image`.")
    return UpdateRequest(make, uri, parameters, file)


def _fetch(make: Make, image: str, parameters: Document) -> UpdateRequest:
    if not string(make.update_service, "Actions", "#UpdateService.SimpleUpdate", "target"):
        raise AccelError("the BMC cannot fetch an update: it has no SimpleUpdate", "Give the file as `src`.")
    fetch = Action(make.session, make.update_service, "UpdateService.SimpleUpdate")
    scheme, protocols = image.partition("://")[0].upper(), fetch.allowed("TransferProtocol")
    protocol = "CIFS" if scheme == "SMB" else scheme
    if protocols and protocol not in protocols:
        raise AccelError(
            f"the BMC fetches by {', '.join(protocols)}, and not by {scheme}",
            "Give the file as `src`, or an `image` that it can fetch.",
        )
    if protocols:
        parameters["TransferProtocol"] = protocol
    if fetch.lacks("Targets"):
        parameters.pop("Targets", None)
    if not all(_is_among(target, fetch.allowed("Targets")) for target in array(parameters, "Targets")):
        raise AccelError(
            "the BMC does not list this component among those that it fetches updates for",
            "Give the file as `src`, or set `send_target: false`.",
        )
    return UpdateRequest(make, fetch.target, parameters)


def _is_among(target: str, allowed: list[str]) -> bool:
    # One entry may stand for a numbered row of components, with (\d+) in place of the number.
    spellings = {canonical(target), re.sub(r"\d+$", lambda _: r"(\d+)", target)}
    return not allowed or not spellings.isdisjoint(map(canonical, allowed))
