"""One run at a time works on a server, among one user's runs on one machine. The lock dies with its holder."""

from __future__ import annotations

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .. import progress
from .documents import canonical
from .slots import lock_directory, try_lock

if TYPE_CHECKING:
    from .makes.standard import Make


def _file_of(make: Make) -> Path:
    name = make.session.address.origin + canonical(make.system["@odata.id"])
    return lock_directory("servers") / hashlib.sha256(name.encode()).hexdigest()


def note_as_held(make: Make, is_held: bool) -> None:
    """For a BMC that can show a hold only by a one-time override."""
    note = _file_of(make).with_suffix(".held")
    note.touch() if is_held else note.unlink(missing_ok=True)


def is_noted_as_held(make: Make) -> bool:
    return _file_of(make).with_suffix(".held").exists()


@contextmanager
def alone_with(make: Make) -> Iterator[None]:
    with _file_of(make).open("a") as file:
        if not try_lock(file):
            progress.report("server", "waiting for another run that is working on it")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
