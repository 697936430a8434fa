"""An NVMe drive as the Base Specification describes it, with what the lab's lacks: sanitize, and managed namespaces.

Its media outlives its namespaces, as flash does. tests/guest runs the same code against QEMU's controller.
"""

import struct
from dataclasses import dataclass

from ansible_collections.acme.accel.plugins.module_utils._agent.methods import nvme
from ansible_collections.acme.accel.plugins.module_utils._host.devices import nvme_queues
from ansible_collections.acme.accel.plugins.module_utils._host.devices.nvme_queues import Answer
from tests.support.host import CARD, SECRET

SECTOR, SECTORS = 512, 1024
BLOCK_SIZES = [512, 4096]
INVALID_OPCODE, INVALID_FIELD, INVALID_NAMESPACE, SANITIZE_FAILED, SANITIZE_IN_PROGRESS = 0x01, 0x02, 0x0B, 0x1C, 0x1D
OUT_OF_RANGE, NO_CAPACITY, ALREADY_ATTACHED, WRITE_PROTECTED = 0x80, 0x115, 0x118, 0x20
CRYPTO, BLOCK, OVERWRITE = 1, 2, 4


class RefusedError(Exception):
    pass


@dataclass
class Space:
    sectors: list
    block_format: int = 0
    attached: bool = True

    @property
    def per_block(self):
        return BLOCK_SIZES[self.block_format] // SECTOR


def page(fields):
    data = bytearray(8192)
    for at, value in fields.items():
        data[at : at + len(value)] = value
    return bytes(data)


class SimulatedDrive:
    def __init__(self, sanitize=0, formats=False, format_by_key=False, zeroes=True, manages=True, sizes=(SECTORS,)):
        self.sanicap, self.fna = sanitize, 4 * format_by_key
        self.oacs, self.oncs = 2 * formats | 8 * manages, 8 * zeroes
        self.serial, self.slots, self.running, self.staged = "S1", {1: "1.0"}, 1, 0
        self.controllers, self.secondaries = [7], []
        self.media = [b""] * SECTORS
        self.spaces = {}
        for size in sizes:
            self.create(size)
        self.fill()
        self.sanitize_status, self.sanitize_command, self.erased, self.polls_left = 0, 0, False, 0
        self.sanitize_polls, self.failures, self.log_lag, self.unusable = 2, 0, 0, 0
        self.ignores, self.empty_log, self.write_protected = set(), False, False
        self.seen = []

    def fill(self):
        self.media, self.erased = [SECRET * (SECTOR // 16)] * SECTORS, False

    @property
    def holds_secret(self):
        return any(SECRET in sector for sector in self.media)

    @property
    def layout(self):
        return [(len(space.sectors), space.block_format, space.attached) for _, space in sorted(self.spaces.items())]

    def free(self):
        return sorted(set(range(SECTORS)).difference(*(space.sectors for space in self.spaces.values())))

    def create(self, sectors, block_format=0, attached=True):
        if sectors > len(self.free()):
            raise RefusedError(NO_CAPACITY)
        number = min(set(range(1, 200)) - self.spaces.keys())
        self.spaces[number] = Space(self.free()[:sectors], block_format, attached)

    def start_sanitize(self, command):
        self.sanitize_status, self.sanitize_command, self.polls_left = 2, command, self.sanitize_polls

    def _space(self, number, attached=True):
        if number not in self.spaces or (attached and not self.spaces[number].attached):
            raise RefusedError(INVALID_NAMESPACE)
        return self.spaces[number]

    def _require_no_sanitize(self):
        if self.sanitize_status in (2, 3):
            raise RefusedError(SANITIZE_IN_PROGRESS if self.sanitize_status == 2 else SANITIZE_FAILED)

    def _answer(self, handlers, opcode, namespace, dwords, data):
        try:
            if opcode not in handlers:
                raise RefusedError(INVALID_OPCODE)
            name = handlers[opcode].__name__.lstrip("_")
            self.seen.append(name)
            found = None if name in self.ignores else handlers[opcode](namespace, [*dwords, 0, 0, 0], data)
        except RefusedError as refusal:
            return Answer(refusal.args[0], 0, page({}))
        return Answer(0, 0, page(found or {}))

    def admin(self, opcode, namespace, *dwords, data=b""):
        handlers = {0x02: self._log, 0x06: self._identify}
        for code, handler, offered in [
            (0x0D, self._manage, self.oacs & 8),
            (0x15, self._attach, self.oacs & 8),
            (0x80, self._format, self.oacs & 2),
            (0x84, self._sanitize, self.sanicap),
        ]:
            handlers.update({code: handler} if offered else {})
        return self._answer(handlers, opcode, namespace, dwords, data)

    def io(self, opcode, namespace, *dwords, data=b""):
        handlers = {0x00: self._flush, 0x01: self._write, 0x02: self._read}
        return self._answer(
            {**handlers, 0x08: self._zeroes} if self.oncs else handlers, opcode, namespace, dwords, data
        )

    def _identify(self, number, dwords, data):
        kind, formats = dwords[0] & 0xFF, {25: b"\1", 128: b"\0\0\x09\0\0\0\x0c\0"}
        if kind >= 0x10 and not self.oacs & 8:
            raise RefusedError(INVALID_FIELD)
        if kind in (0x02, 0x10):
            listed = [n for n, space in sorted(self.spaces.items()) if n > number and (space.attached or kind == 0x10)]
            return {0: struct.pack(f"<{len(listed)}I", *listed)}
        if kind in (0x00, 0x11):
            space = self.spaces.get(number)
            if not space or not (space.attached or kind == 0x11):
                return formats if number == 0xFFFF_FFFF else {}
            return {
                0: struct.pack("<Q", len(space.sectors) // space.per_block),
                26: bytes([space.block_format]),
                **formats,
            }
        if kind == 0x13:
            listed = self.controllers + self.secondaries
            return {0: struct.pack(f"<{len(listed) + 1}H", len(listed), *listed)}
        if kind == 0x15:
            entries = {32 * n: struct.pack("<H", each) for n, each in enumerate(self.secondaries, start=1)}
            return {0: bytes([len(entries)]), **entries}
        sizes = (SECTORS, len(self.free())) if self.oacs & 8 else (0, 0)
        return {
            4: f"{self.serial:20}{'Simulated':40}{self.slots[self.running]:8}".encode("latin-1"),
            76: struct.pack("<BxH", 2 * (len(self.controllers + self.secondaries) > 1), self.controllers[0]),
            256: bytes([self.oacs]),
            280: struct.pack("<Q8xQ", sizes[0] * SECTOR, (sizes[1] + self.unusable) * SECTOR),
            328: bytes([self.sanicap]),
            520: struct.pack("<H2xB", self.oncs, self.fna),
        }

    def _log(self, number, dwords, data):
        if dwords[0] & 0xFF == 0x03:
            self._require_no_sanitize()
            slots = {8 * slot: f"{image:8}".encode("latin-1") for slot, image in self.slots.items()}
            return {0: bytes([self.running | self.staged << 4]), **slots}
        if self.sanitize_status == 2 and self.log_lag:
            self.log_lag -= 1
            return {0: struct.pack("<HHI", 0xFFFF, 1, self.sanitize_command)}
        if self.sanitize_status == 2 and not self.polls_left:
            self.sanitize_status, self.failures = (3, self.failures - 1) if self.failures else (1, 0)
            if self.sanitize_status == 1:
                self.media, self.erased = [b"\xc3" * SECTOR] * SECTORS, True
        self.polls_left -= 1
        progress = 655 if self.sanitize_status == 2 else 0xFFFF
        status = self.sanitize_status | self.erased << 8
        return {} if self.empty_log else {0: struct.pack("<HHI", progress, status, self.sanitize_command)}

    def _sanitize(self, number, dwords, data):
        if self.sanitize_status == 2:
            raise RefusedError(SANITIZE_IN_PROGRESS)
        if not self.sanicap & {4: CRYPTO, 2: BLOCK, 3: OVERWRITE}.get(dwords[0] & 7, 0):
            raise RefusedError(INVALID_FIELD)
        self.start_sanitize(dwords[0])

    def _manage(self, number, dwords, data):
        self._require_no_sanitize()
        if dwords[0] == 1:
            self._space(number, attached=False)
            del self.spaces[number]
        else:
            sectors = struct.unpack_from("<Q", data)[0] * BLOCK_SIZES[data[26]] // SECTOR
            self.create(sectors - self.unusable, data[26], attached=False)

    def _attach(self, number, dwords, data):
        self._require_no_sanitize()
        if self._space(number, attached=False).attached:
            raise RefusedError(ALREADY_ATTACHED)
        self.spaces[number].attached = struct.unpack_from("<HH", data) == (1, self.controllers[0])

    def _format(self, number, dwords, data):
        self._require_no_sanitize()
        secure_erase = dwords[0] >> 9 & 7
        if (secure_erase == 2 and not self.fna & 4) or (number == 0xFFFF_FFFF) != bool(self.fna & 1):
            raise RefusedError(INVALID_FIELD)
        for space in self.spaces.values() if self.fna & 1 else [self._space(number)]:
            space.block_format = dwords[0] & 0xF
            for sector in space.sectors if secure_erase else []:
                self.media[sector] = b"\xff" * SECTOR

    def _sectors(self, number, dwords):
        self._require_no_sanitize()
        space, first, count = self._space(number), dwords[0] | dwords[1] << 32, (dwords[2] & 0xFFFF) + 1
        if (first + count) * space.per_block > len(space.sectors):
            raise RefusedError(OUT_OF_RANGE)
        return space.sectors[first * space.per_block : (first + count) * space.per_block]

    def _read(self, number, dwords, data):
        return {0: b"".join(self.media[sector] for sector in self._sectors(number, dwords))}

    def _write(self, number, dwords, data):
        if self.write_protected:
            raise RefusedError(WRITE_PROTECTED)
        for n, sector in enumerate(self._sectors(number, dwords)):
            self.media[sector], self.erased = data[n * SECTOR : (n + 1) * SECTOR].ljust(SECTOR, b"\0"), False

    def _zeroes(self, number, dwords, data):
        self._write(number, dwords, b"")

    def _flush(self, number, dwords, data):
        self._space(number)


def fit(host, monkeypatch, address=CARD, **abilities):
    """Put a drive in the host, full of someone's data."""
    host.add(address, ids="144d:a80a", pci_class="0108", rom=None).rom = b""
    host.cards[address].drive = SimulatedDrive(**abilities)
    monkeypatch.setattr(nvme_queues, "Controller", lambda device: device.drive)
    monkeypatch.setattr(nvme, "POLL_INTERVAL", 0)
    return host.cards[address].drive
