"""What a BareMetalHost says. Nothing here calls Kubernetes."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..errors import AccelError, about
from ..values import mapping, text
from .lease import Lease
from .record import digest

PAUSED, OUR_PAUSE = "baremetalhost.metal3.io/paused", "acme.accel"
CARDS, LEASE, RESULT, READY_LABEL = (f"acme.accel/{name}" for name in ("cards", "lease", "result", "cards-ready"))
_DETACHED = "baremetalhost.metal3.io/detached"
_KINDS = ("dpu", "gpu", "fpga")
OUR_LABELS = (READY_LABEL, *(f"acme.accel/{kind}-{fact}" for kind in _KINDS for fact in ("count", "model")))
# In any other state Ironic may be working on it, which a pause does not stop.
_AT_REST = ("", "unmanaged", "available", "ready")
_BMC_KEYS = ("address", "credentialsName", "disableCertificateVerification")

Login = Callable[[str], Mapping[str, str]]


class Host:
    def __init__(self, document: Mapping[str, Any]) -> None:
        self.metadata = document["metadata"]
        self.spec, self.status = document.get("spec") or {}, document.get("status") or {}
        self.annotations: dict[str, str] = self.metadata.get("annotations") or {}
        self.labels: dict[str, str] = self.metadata.get("labels") or {}
        self.state: str = self.status.get("provisioning", {}).get("state", "")
        self.is_gated = self.annotations.get(PAUSED) == OUR_PAUSE
        self.lease = Lease.parse(self.annotations.get(LEASE))

    @property
    def result(self) -> dict[str, Any]:
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(self.annotations.get(RESULT, "{}")))
        return {}

    @property
    def declared(self) -> str:
        return digest([self.spec.get("bmc", {}).get("address"), self.annotations.get(CARDS)])

    @property
    def use(self) -> str | None:
        if self.metadata.get("deletionTimestamp"):
            return "it is being deleted"
        if self.state not in _AT_REST:
            return f"it is {self.state}"
        used = [key for key in ("image", "customDeploy", "externallyProvisioned", "consumerRef") if self.spec.get(key)]
        return f"it has spec.{used[0]}, so it may be in use" if used else None

    def why_not_ours(self) -> str | None:
        if PAUSED in self.annotations and not self.is_gated:
            return "someone else has paused it"
        return "it is detached from Metal3" if _DETACHED in self.annotations else self.use

    def bmc(self, login: Login | None = None) -> dict[str, Any]:
        with about("spec.bmc"):
            return _bmc({key: value for key, value in self.spec.get("bmc", {}).items() if key in _BMC_KEYS}, login)

    def cards(self, login: Login | None = None) -> list[dict[str, Any]] | None:
        """In the form of accel_nested. None where the host does not say."""
        import yaml

        if CARDS not in self.annotations:
            return None
        with about(CARDS):
            try:
                cards = yaml.safe_load(self.annotations[CARDS])
            except (yaml.YAMLError, ValueError, RecursionError) as error:
                mark = getattr(error, "problem_mark", None)
                where = f", at line {mark.line + 1}" if mark else ""
                raise AccelError(f"this is not YAML or JSON{where}", "Correct it.") from None
            if not isinstance(cards, list) or not all(isinstance(card, dict) for card in cards):
                raise AccelError("this is not a list of cards", "Start each with '- name:', or write [] for none.")
            return [_card(card, login) for card in cards]


def _card(card: dict[str, Any], login: Login | None) -> dict[str, Any]:
    if card.get("bmc") is None:
        return card
    with about(text(card.get("name"), "name")), about("bmc"):
        return {**card, "bmc": _bmc(card["bmc"], login)}


def _bmc(value: object, login: Login | None) -> dict[str, Any]:
    # The Secret is required, or whoever may edit a host could have the controller's own password sent anywhere.
    declared = mapping(value, _BMC_KEYS, required=_BMC_KEYS[:2])
    bmc: dict[str, Any] = {"address": declared["address"]}
    if str(declared.get("disableCertificateVerification")).lower() == "true":
        bmc["validate_certs"] = False
    return {**bmc, **login(text(declared["credentialsName"], "credentialsName"))} if login else bmc


def _label_value(model: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", model).strip("-_.")[:63].rstrip("-_.")


def hardware_labels(devices: list[dict[str, Any]], cards: int) -> dict[str, str]:
    """A server's BMC need not list every card that was reached through its own."""
    labels = {}
    for kind in _KINDS:
        found = [device for device in devices if device.get("kind") == kind]
        count = max(len(found), cards if kind == "dpu" else 0)
        models = {_label_value(str(device.get("model") or "")) for device in found}
        if count:
            labels[f"acme.accel/{kind}-count"] = str(count)
        if any(models):
            labels[f"acme.accel/{kind}-model"] = models.pop() if len(models) == 1 else "mixed"
    return labels
