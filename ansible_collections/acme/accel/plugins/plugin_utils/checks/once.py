"""What a play's workers share. Each is a process of its own, and with most strategies none runs before the others."""

from __future__ import annotations

import fcntl
import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from ansible import constants

T = TypeVar("T")


def once(task: Any, key: object, compute: Callable[[], T]) -> T:
    """The first worker to ask computes it, and the others wait. Ansible removes its private directory at the end."""
    name = hashlib.sha256(repr((task.get_play()._uuid, key)).encode()).hexdigest()
    with Path(constants.DEFAULT_LOCAL_TMP, f"acme-accel-{name}").open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not os.fstat(file.fileno()).st_size:
            file.write(pickle.dumps(compute()))
        file.seek(0)
        kept = file.read()
    return cast(T, pickle.loads(kept))
