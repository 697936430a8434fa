"""Which run has a host, and until when. One line of text, so that one write takes it."""

from __future__ import annotations

import re
import socket
import time
import zlib
from calendar import timegm
from dataclasses import dataclass
from pathlib import Path

_TIME = "%Y-%m-%dT%H:%M:%SZ"
_LEASE = re.compile(r"held until (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) by (.+)")
_PROCESS = re.compile(r"process (\d+)\.(\d+) on \S+ \((\w+)\)")


def timestamp(seconds_from_now: float = 0) -> str:
    return time.strftime(_TIME, time.gmtime(time.time() + seconds_from_now))


def seconds_since(stamp: str) -> float:
    return time.time() - timegm(time.strptime(stamp, _TIME))


def _process_table() -> str:
    """Pods on a host's network share its name, but not its process ids."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    namespace = Path("/proc/self/ns/pid").readlink()
    return f"{zlib.crc32(f'{boot}{namespace}'.encode()):08x}"


def _start_time(pid: int) -> str | None:
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else fields[18]


def process_as_holder(pid: int) -> str:
    return f"process {pid}.{_start_time(pid)} on {socket.gethostname()} ({_process_table()})"


def _has_ended(holder: str) -> bool:
    """Known only of a process on this machine."""
    process = _PROCESS.fullmatch(holder)
    if not process or process[3] != _process_table():
        return False
    return _start_time(int(process[1])) != process[2]


@dataclass(frozen=True)
class Lease:
    holder: str
    until: str

    @classmethod
    def for_cards(cls, holder: str, count: int, seconds_each: int) -> Lease:
        """One more share for the server's own power changes."""
        return cls(holder, timestamp((count + 1) * seconds_each))

    @classmethod
    def parse(cls, text: str | None) -> Lease | None:
        found = _LEASE.fullmatch(text or "")
        return cls(found[2], found[1]) if found else None

    def __str__(self) -> str:
        return f"held until {self.until} by {self.holder}"

    def keeps_out(self, holder: str) -> bool:
        return self.holder != holder and timestamp() < self.until and not _has_ended(self.holder)
