"""One run at a time works on a server, among one user's runs on one machine. The lock dies with its holder."""

from __future__ import annotations

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .. import progress
from .documents import canonical
from .slots import lock_directory, try_lock

if TYPE_CHECKING:
    from .makes.standard import Make


@contextmanager
def alone_with(make: Make) -> Iterator[None]:
    name = make.session.address.origin + canonical(make.system["@odata.id"])
    with (lock_directory("servers") / hashlib.sha256(name.encode()).hexdigest()).open("a") as file:
        if not try_lock(file):
            progress.report("server", "waiting for another run that is working on it")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
