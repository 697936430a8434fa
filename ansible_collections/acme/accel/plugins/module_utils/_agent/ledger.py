"""The host's record of every managed device: the truth that the hook and the service both go by."""

from __future__ import annotations

# Not its wrapper, whose import of datetime would take a twentieth of the hook's time.
import _sqlite3 as sqlite3
import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from ..errors import AccelError
from . import host
from .seen import Seen
from .states import DECOMMISSIONED, MAINTENANCE, QUARANTINED, Entry

# A change to these tables, or to Entry's fields, needs a new number and a tested migration.
# The defaults of the fields that a format adds are true of every device that earlier ones could hold.
FORMAT = 3
_DEPARTURES = "CREATE TABLE departures (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL)"
_SCHEMA = (
    "CREATE TABLE devices (address TEXT PRIMARY KEY, entry TEXT NOT NULL)",
    "CREATE TABLE history (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE TABLE certificates (id INTEGER PRIMARY KEY, address TEXT NOT NULL, record TEXT NOT NULL)",
    "CREATE INDEX history_by_address ON history (address)",
    "CREATE INDEX certificates_by_address ON certificates (address)",
    _DEPARTURES,
    f"PRAGMA user_version = {FORMAT}",
)
_LOCK_TIMEOUT = 20
# A reader keeps a writer from finishing, so a long history is read in pieces.
_PAGE = 500


class LedgerError(AccelError):
    def __init__(self, problem: object) -> None:
        super().__init__(
            f"the ledger, {host.LEDGER}, cannot be used: {problem}",
            "If the disk is full, free some. If the ledger is lost or damaged, move it aside and rebaseline.",
        )


class StaleError(AccelError):
    """The entry has changed since it was read."""


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Ledger:
    """One transaction. Keep it short: the hook waits for it."""

    def __init__(self, database: sqlite3.Connection, format_number: int) -> None:
        self._database = database
        self._format = format_number

    def _write(self, statement: str, *values: object) -> None:
        if self._format < FORMAT:
            self._database.execute(_DEPARTURES)
            self._database.execute(f"PRAGMA user_version = {FORMAT}")
            self._format = FORMAT
        self._database.execute(statement, values)

    def entries(self, *addresses: str) -> dict[str, Entry]:
        """These, or all."""
        rows = self._database.execute("SELECT address, entry FROM devices ORDER BY address")
        wanted = [(address, entry) for address, entry in rows if address in addresses or not addresses]
        try:
            return {address: _entry_from(json.loads(entry)) for address, entry in wanted}
        except (ValueError, TypeError, LookupError) as error:
            raise LedgerError(error) from error

    def save(self, entry: Entry, certificate: dict[str, Any] | None = None) -> Entry:
        old = self.entries(entry.address).get(entry.address)
        if old and old.revision != entry.revision:
            raise StaleError("its record changed meanwhile", "Run again.")
        new = entry._replace(revision=entry.revision + 1)
        self._write("REPLACE INTO devices VALUES (?, ?)", new.address, json.dumps(new._asdict()))
        if old is None or _event(old) != _event(new):
            self._append("history", new.address, {"time": timestamp(), **_event(new)})
        if certificate:
            self._append("certificates", new.address, certificate)
        return new

    def retire(self, address: str, reason: str) -> None:
        """Its history and its certificates stay."""
        self._write("DELETE FROM devices WHERE address = ?", address)
        event = {"time": timestamp(), "state": DECOMMISSIONED, "reason": reason, "tenant": None, "held": False}
        self._append("history", address, event)

    def retired(self) -> set[str]:
        query = "SELECT DISTINCT address FROM history EXCEPT SELECT address FROM devices"
        return {address for (address,) in self._database.execute(query)}

    def _append(self, table: str, address: str, record: dict[str, Any]) -> None:
        self._write(f"INSERT INTO {table} (address, record) VALUES (?, ?)", address, json.dumps(record))

    def note_departure(self, departure: dict[str, Any]) -> None:
        self._append("departures", departure["address"], departure)

    def departures(self) -> list[dict[str, Any]]:
        """Cards that have left the host unscrubbed."""
        rows = self._database.execute("SELECT record FROM departures ORDER BY id") if self._format == FORMAT else []
        return [json.loads(record) for (record,) in rows]

    def clear_departures(self, address: str) -> None:
        self._write("DELETE FROM departures WHERE address = ?", address)

    def page(self, table: str, address: str, before: int, size: int) -> list[tuple[int, str]]:
        query = f"SELECT id, record FROM {table} WHERE address = ? AND id < ? ORDER BY id DESC LIMIT ?"
        return self._database.execute(query, (address, before, size)).fetchall()

    def count(self, table: str, address: str) -> int:
        return int(self._database.execute(f"SELECT count(*) FROM {table} WHERE address = ?", (address,)).fetchone()[0])

    def history_after(self, number: int | None) -> list[tuple[int, str, dict[str, Any]]]:
        """With None, only the last event."""
        (last,) = self._database.execute("SELECT coalesce(max(id), 0) FROM history").fetchone()
        # A ledger that has been made anew counts from the start.
        number = last - 1 if number is None else number if number <= last else 0
        query = "SELECT * FROM history WHERE id > ? ORDER BY id"
        return [(row, address, json.loads(event)) for row, address, event in self._database.execute(query, (number,))]


def _event(entry: Entry) -> dict[str, Any]:
    event = {"state": entry.state, "reason": entry.reason, "tenant": entry.tenant, "held": entry.held}
    return event | {name: getattr(entry, name) for name in ("holds", "incident", "forgotten") if getattr(entry, name)}


def _entry_from(fields: dict[str, Any]) -> Entry:
    """Formats 1 and 2 have `held` in place of holds, and say only in words that the firmware is in doubt."""
    if "held" in fields:
        fields["holds"] = [{"reason": MAINTENANCE, "by": None, "time": None}] if fields.pop("held") else []
        is_doubted = fields["state"] == QUARANTINED and "firmware" in fields["reason"]
        fields["suspicion"] = fields["reason"] if is_doubted else None
    return Entry(**fields)


@contextmanager
def transaction(create: bool = False, writes: bool = True) -> Iterator[Ledger]:
    """Only enrolment may create the ledger: to anything else, a missing one is a lost one."""
    if create:
        host.LEDGER.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    uri = f"{host.LEDGER.as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(sqlite3.connect(uri, timeout=_LOCK_TIMEOUT, isolation_level=None, uri=True)) as database:
            # "Assigned" must be on disk before a tenant gets the device, even if the power then fails.
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found == 0 and create:
                for statement in _SCHEMA:
                    database.execute(statement)
            elif found > FORMAT:
                raise AccelError(f"the ledger has format {found}, from a later release", "Upgrade acme.accel.")
            elif found < 1:
                raise LedgerError("it is empty")
            yield Ledger(database, found or FORMAT)
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise LedgerError(error) from error


def exists() -> bool:
    return host.LEDGER.exists() and bool(host.LEDGER.stat().st_size)


def read_entries() -> dict[str, Entry]:
    """Empty where there is no ledger yet. Compare with `host.managed_addresses` to notice a lost one."""
    if not exists():
        return {}
    with transaction(writes=False) as ledger:
        return ledger.entries()


def read_retired() -> set[str]:
    if not exists():
        return set()
    with transaction(writes=False) as ledger:
        return ledger.retired()


def stamp() -> bytes:
    """Differs after each write: SQLite counts them in its header. Never call it inside a transaction."""
    try:
        with host.LEDGER.open("rb", buffering=0) as file:
            return b"%d %b" % (os.fstat(file.fileno()).st_ino, file.read(100))
    except OSError:
        return b"none"


def latest(table: str, address: str, count: int) -> list[dict[str, Any]]:
    """Newest first. A negative `count` is for all."""
    rows: list[tuple[int, str]] = []
    while len(rows) != count:
        size = _PAGE if count < 0 else min(_PAGE, count - len(rows))
        with transaction(writes=False) as ledger:
            page = ledger.page(table, address, rows[-1][0] if rows else sys.maxsize, size)
        rows += page
        if len(page) < size:
            break
    return [json.loads(record) for _, record in rows]


def record(old: Entry, new: Entry, seen: Seen) -> Entry:
    """Keep what a decision has made of `old`. The mark that it saw is then no longer needed."""
    new = old if new == old else save(new)
    if seen.mark is not None:
        host.clear_mark(new.address)
    return new


def save(entry: Entry, certificate: dict[str, Any] | None = None) -> Entry:
    with transaction() as ledger:
        return ledger.save(entry, certificate)
