"""The NVMe commands that a scrub needs, and what their answers mean."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import AccelError
from .nvme_queues import PAGE, Answer, Controller

EVERY_NAMESPACE = 0xFFFF_FFFF
NEVER_SANITIZED, SANITIZED, SANITIZING, SANITIZE_FAILED, SANITIZED_AND_DEALLOCATED = range(5)
MOST_BLOCKS = 1 << 16

_GET_LOG, _IDENTIFY, _MANAGE, _ATTACH, _FORMAT, _SANITIZE = 0x02, 0x06, 0x0D, 0x15, 0x80, 0x84
_FLUSH, _WRITE, _READ, _WRITE_ZEROES = 0x00, 0x01, 0x02, 0x08
_NAMESPACE, _CONTROLLER, _ACTIVE, _ALLOCATED, _ALLOCATED_NAMESPACE = 0x00, 0x01, 0x02, 0x10, 0x11
_CONTROLLERS, _SECONDARIES = 0x13, 0x15
_FIRMWARE_LOG, _SANITIZE_LOG = 0x03, 0x81
_PAST_THE_CACHE = 1 << 30


class Shape(NamedTuple):
    """What it takes to make a namespace again."""

    blocks: int
    block_format: int
    protection: int
    sharing: int


@dataclass(frozen=True)
class Namespace:
    number: int
    shape: Shape
    block_size: int


@dataclass(frozen=True)
class SanitizeLog:
    progress: float
    status: int
    action: int
    unwritten_since: bool


def _text(field: bytes) -> str:
    return field.strip(b" \0").decode("latin-1").encode("unicode_escape").decode()


def _number(page: bytes, at: int, length: int) -> int:
    return int.from_bytes(page[at : at + length], "little")


class Facts:
    """The drive's Identify Controller page."""

    def __init__(self, page: bytes) -> None:
        self.serial, self.model, self.firmware = _text(page[4:24]), _text(page[24:64]), _text(page[64:72])
        self.has_many_ports, self.has_many_controllers = bool(page[76] & 1), bool(page[76] & 2)
        self.controller = _number(page, 78, 2)
        self.formats, self.manages_namespaces = bool(page[256] & 2), bool(page[256] & 8)
        self.capacity, self.unallocated = _number(page, 280, 16), _number(page, 296, 16)
        self.sanitize_capabilities = page[328] & 7
        self.writes_zeroes = bool(page[520] & 8)
        self.formats_all_at_once, self.formats_by_key = bool(page[524] & 1), bool(page[524] & 4)


def _block_formats(page: bytes) -> list[tuple[int, int]]:
    """Each one's bytes of data, and of metadata."""
    return [(1 << page[130 + 4 * n], _number(page, 128 + 4 * n, 2)) for n in range(64)]


def _checked(what: str, answer: Answer) -> Answer:
    if answer.status:
        raise AccelError(f"it refused to {what}, with NVMe status {answer.status:#x}", "Have the drive checked.")
    return answer


class Drive:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def _admin(self, what: str, opcode: int, namespace: int, *dwords: int, data: bytes = b"") -> Answer:
        return _checked(what, self._controller.admin(opcode, namespace, *dwords, data=data))

    def _identify(self, kind: int, namespace: int = 0) -> bytes:
        return self._admin("identify itself", _IDENTIFY, namespace, kind).data[:PAGE]

    def _log(self, number: int) -> bytes:
        return self._admin("show its log", _GET_LOG, EVERY_NAMESPACE, number | (512 // 4 - 1) << 16).data

    def facts(self) -> Facts:
        return Facts(self._identify(_CONTROLLER))

    def has_other_hosts(self) -> bool:
        """Whether a controller that is not this one, or one of its virtual functions, reaches the same media."""
        facts = self.facts()
        if not (facts.has_many_controllers and facts.manages_namespaces):
            return facts.has_many_ports
        listed = self._identify(_CONTROLLERS)
        others = {_number(listed, 2 + 2 * n, 2) for n in range(_number(listed, 0, 2))} - {facts.controller}
        secondaries = self._controller.admin(_IDENTIFY, 0, _SECONDARIES)
        count = 0 if secondaries.status else secondaries.data[0]
        return bool(others - {_number(secondaries.data, 32 + 32 * n, 2) for n in range(count)})

    def firmware_slots(self) -> tuple[int, int, list[str]]:
        """The slot that runs, the one that the next reset starts (or 0), and what each holds."""
        log = self._log(_FIRMWARE_LOG)
        return log[0] & 7, log[0] >> 4 & 7, [_text(log[8 * slot : 8 * slot + 8]) for slot in range(1, 8)]

    def sanitize_log(self) -> SanitizeLog:
        progress, status, command = struct.unpack_from("<HHI", self._log(_SANITIZE_LOG))
        return SanitizeLog(progress / 65536, status & 7, command & 7, bool(status & 0x100))

    def start_sanitize(self, action: int) -> None:
        # One pass of an overwrite, where 0 would ask for 16.
        self._admin("sanitize", _SANITIZE, 0, action | 1 << 4)

    def _numbers(self, kind: int) -> list[int]:
        numbers: list[int] = []
        while len(numbers) % 1024 == 0:
            last = numbers[-1] if numbers else 0
            more = [number for number in struct.unpack("<1024I", self._identify(kind, last)) if number > last]
            if not more:
                break
            numbers += more
        return numbers

    def attached(self) -> list[int]:
        return self._numbers(_ACTIVE)

    def namespaces(self) -> list[Namespace]:
        """Detached ones too."""
        managed = self.facts().manages_namespaces
        found = []
        for number in self._numbers(_ALLOCATED if managed else _ACTIVE):
            page = self._identify(_ALLOCATED_NAMESPACE if managed else _NAMESPACE, number)
            shape = Shape(_number(page, 0, 8), page[26], page[29], page[30])
            index = shape.block_format & 0xF | shape.block_format >> 1 & 0x30
            found.append(Namespace(number, shape, _block_formats(page)[index][0]))
        return found

    def shape_of_free_space(self) -> Shape:
        formats = _block_formats(self._identify(_NAMESPACE, EVERY_NAMESPACE))[:16]
        for index, (size, metadata) in enumerate(formats):
            if 512 <= size <= PAGE and not metadata:
                return Shape(self.facts().unallocated // size, index, 0, 0)
        raise AccelError("it has no plain block format", "Leave the drive out.")

    def attach(self, number: int) -> None:
        self._admin("attach a namespace", _ATTACH, number, 0, data=struct.pack("<HH", 1, self.facts().controller))

    def delete(self, number: int) -> None:
        self._admin("delete a namespace", _MANAGE, number, 1)

    def create(self, shape: Shape) -> None:
        self._admin("make a namespace", _MANAGE, 0, 0, data=struct.pack("<QQ10xB2xBB", shape.blocks, *shape))

    def format(self, number: int, shape: Shape, secure_erase: int) -> None:
        layout = shape.block_format & 0x1F | (shape.block_format & 0x60) << 7 | (shape.protection & 0xF) << 5
        self._admin("format", _FORMAT, number, layout | secure_erase << 9)

    def _io(self, what: str, opcode: int, number: int, block: int, flags: int, data: bytes = b"") -> bytes:
        answer = self._controller.io(opcode, number, block & 0xFFFF_FFFF, block >> 32, flags, data=data)
        return _checked(what, answer).data

    def read(self, namespace: Namespace, block: int) -> bytes:
        return self._io("read", _READ, namespace.number, block, _PAST_THE_CACHE)[: namespace.block_size]

    def write(self, namespace: Namespace, block: int, data: bytes) -> None:
        self._io("write", _WRITE, namespace.number, block, _PAST_THE_CACHE, data)

    def write_zeroes(self, namespace: Namespace, block: int, count: int) -> None:
        self._io("write zeroes", _WRITE_ZEROES, namespace.number, block, count - 1)

    def flush(self, namespace: Namespace) -> None:
        self._io("flush", _FLUSH, namespace.number, 0, 0)
