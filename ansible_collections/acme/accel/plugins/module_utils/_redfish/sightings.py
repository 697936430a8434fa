"""What one Redfish resource says of an accelerator, and which resources are the same one."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import product

from ..device_kinds import kind_of
from .documents import Document, array, canonical, link, links, string

_NO_VALUE = re.compile(r"(0x)?(.)\2*|n/?a|none|null|unknown|not .*|default string|to be filled.*|0?123456789.*", re.I)
_NAMES = {
    "dpu": re.compile(r"bluefield|pensando|\b[DI]PU\b", re.I),
    "fpga": re.compile(r"\bFPGA\b|\balveo\b|\bstratix\b|\bagilex\b|\barria\b", re.I),
    "gpu": re.compile(
        r"\bGPU\b|\btesla\b|\binstinct\b|\bquadro\b|\bRTX\b|\b([ABHV][123]00|L40S?|MI[23]\d\dX?)\b", re.I
    ),
}
_NOT_AN_ACCELERATOR = re.compile(r"baseboard|\d-GPU|switch|bridge|riser|retimer|backplane|[EI]ROT", re.I)
# "Riser_Slot2_BlueField_3_Card" is not a riser, but what sits in one.
_PLACE = re.compile(r"riser[\W_]*\d*[\W_]*slot[\W_]*\d+", re.I)
_CLASSES = {"DisplayController": "0300", "ProcessingAccelerators": "1200"}


@dataclass
class Sighting:
    path: str
    schema: str
    kind: str | None
    serial: str | None
    model: str | None
    firmware: str | None
    maker: str | None
    uuid: str | None
    ids: tuple[str, str] | None = None
    same_as: list[str] = field(default_factory=list)


def _value(document: object, *keys: str) -> str | None:
    value = string(document, *keys)
    return None if value is None or _NO_VALUE.fullmatch(value) else value


def _hex(value: object) -> int | None:
    try:
        return int(str(value), 16)
    except ValueError:
        return None


def _ids(function: Document) -> tuple[str, str] | None:
    """Most BMCs write "0x15b3", but an iLO writes "5555". Three vendors' ids are all digits even in hex."""
    written = [str(function.get(key)).strip() for key in ("VendorId", "DeviceId")]
    in_decimal = all(each.isdecimal() for each in written) and written[0] not in ("1002", "1172", "8086")
    vendor, device = (int(each) if in_decimal else _hex(each) for each in written)
    return (f"{vendor:04x}", f"{device:04x}") if vendor and device else None


def _pci_class(function: Document) -> str:
    code = string(function, "ClassCode") or ""
    if re.fullmatch(r"0x[0-9a-f]{6}", code, re.I):
        return code[2:6].lower()
    return _CLASSES.get(string(function, "DeviceClass") or "", "")


def _kind_by_name(document: Document, *keys: str) -> str | None:
    words = _PLACE.sub("", " ".join(filter(None, (string(document, key) for key in keys))))
    if _NOT_AN_ACCELERATOR.search(words):
        return None
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(words)), None)


def _sighting(document: Document, schema: str, kind: str | None, same_as: list[str | None]) -> Sighting:
    maker = _value(document, "Manufacturer")
    return Sighting(
        path=canonical(str(link(document))),
        schema=schema,
        kind=kind,
        serial=_value(document, "SerialNumber"),
        model=_value(document, "Model"),
        firmware=_value(document, "FirmwareVersion"),
        maker=maker and maker[:4].lower(),
        uuid=_value(document, "UUID"),
        same_as=[canonical(path) for path in same_as if path],
    )


def of_dpu_system(system: Document) -> Sighting:
    return _sighting(system, "ComputerSystem", "dpu", [])


def of_processor(processor: Document) -> Sighting:
    declared = string(processor, "ProcessorType")
    kind = {"GPU": "gpu", "FPGA": "fpga"}.get(declared or "")
    if declared == "Accelerator":
        kind = _kind_by_name(processor, "Model", "Name")
    return _sighting(processor, "Processor", kind, [link(processor, "Links", "PCIeDevice")] if kind else [])


def of_chassis(chassis: Document) -> Sighting:
    form = string(chassis, "ChassisType")
    kind = _kind_by_name(chassis, "Model") if form in ("Card", "Module", None) else None
    # A GB200 or GB300 gives its DPUs this type, as it does every chip. A DPU's own BMC is one of those chips.
    if form == "Component" and "BMC" not in (string(chassis, "Id") or ""):
        kind = "dpu" if _kind_by_name(chassis, "Model") == _kind_by_name(chassis, "Model", "Id") == "dpu" else None
    return _sighting(chassis, "Chassis", kind, [])


def of_network_adapter(adapter: Document) -> Sighting:
    controllers = array(adapter, "Controllers")
    devices: list[str | None] = [path for each in controllers for path in links(each, "Links", "PCIeDevices")]
    kind = "dpu" if _kind_by_name(adapter, "Model", "Name") == "dpu" else None
    sighting = _sighting(adapter, "NetworkAdapter", kind, devices)
    sighting.firmware = next(filter(None, (_value(each, "FirmwarePackageVersion") for each in controllers)), None)
    return sighting


def of_pcie_device(device: Document, functions: list[Document]) -> Sighting:
    sighting = _sighting(device, "PCIeDevice", _kind_by_name(device, "Model", "Name", "Description"), [])
    for function in functions:
        ids = _ids(function)
        if ids:
            pci_class = _pci_class(function)
            kind = kind_of(*ids, pci_class)
            if kind in _NAMES:
                sighting.kind, sighting.ids = kind, ids
                break
            if sighting.kind == "gpu" and pci_class and pci_class != "1200":
                # The console's VGA, or a switch, under a name with "GPU" in it.
                sighting.kind = None
    return sighting


Card = list[Sighting]


def first(card: Card, name: str) -> str | None:
    return next(filter(None, (getattr(sighting, name) for sighting in card)), None)


def _by_links(sightings: list[Sighting]) -> list[Card]:
    """A link that joins two serial numbers is wrong, and is not followed."""
    cards = {sighting.path: [sighting] for sighting in sightings}
    for sighting in sightings:
        for path in sighting.same_as:
            ours, theirs = cards[sighting.path], cards.get(path)
            if theirs and theirs is not ours and _agree(ours, theirs, "serial"):
                ours.extend(theirs)
                cards.update({each.path: ours for each in theirs})
    return list({id(card): card for card in cards.values()}.values())


def _agree(one: Card, other: Card, name: str) -> bool:
    values = [str(value).upper() for value in (first(one, name), first(other, name)) if value]
    return len(set(values)) <= 1


def _could_be(anonymous: Card, other: Card) -> bool:
    """One list never names a card twice, but another list may name it again, without its serial number."""

    def lists(card: Card) -> set[str]:
        return {each.path.rpartition("/")[0] if first(other, "serial") else each.schema for each in card}

    same_make = _agree(anonymous, other, "ids" if first(anonymous, "ids") and first(other, "ids") else "maker")
    return first(anonymous, "kind") == first(other, "kind") and same_make and not lists(anonymous) & lists(other)


def _are_two_gpus(one: Sighting, other: Sighting) -> bool:
    if not (one.kind == other.kind == "gpu" and one.schema == other.schema):
        return False
    if one.uuid and other.uuid:
        return one.uuid.lower() != other.uuid.lower()
    return one.schema == "Processor" and one.path.rpartition("/")[0] == other.path.rpartition("/")[0]


def _is_same(one: Card, other: Card) -> bool:
    """By serial number, except that the GPUs of one module all have the module's."""
    alike = _agree(one, other, "kind") and _agree(one, other, "serial")
    return alike and not any(_are_two_gpus(*pair) for pair in product(one, other))


def into_cards(sightings: list[Sighting]) -> list[Card]:
    accelerators = [card for card in _by_links(sightings) if first(card, "kind")]
    cards: list[Card] = []
    for card in sorted(accelerators, key=lambda card: not first(card, "serial")):
        matches = _is_same if first(card, "serial") else _could_be
        known = next((other for other in cards if matches(card, other)), None)
        if known:
            known.extend(card)
        else:
            cards.append(card)
    return cards
