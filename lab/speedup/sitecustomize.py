"""Loaded by each Python that Ansible starts in the lab, where compiling and collecting are much of a task's time.

Ansible compiles its modules and a collection's plugins anew at each use, as Python does accel-scrub. This keeps the
result. A module that Ansible pipes in goes to a warm Python instead, if there is one.
"""

import builtins
import gc
import marshal
import os
import sys
import zlib

CACHE = os.environ.get("ACCEL_LAB_BYTECODE", "/var/cache/lab-bytecode")
_compile = builtins.compile


# Without pathlib and typing, whose import every start of Python would pay for.
def _cached(source: bytes, filename: str, mode: str, *arguments: int, **options: int) -> object:
    is_repeated = any(part in str(filename) for part in (".zip/", "ansible_collections/", "acme_accel/"))
    if not (is_repeated and isinstance(source, bytes) and mode == "exec") or arguments or options.get("flags"):
        return _compile(source, filename, mode, *arguments, **options)  # type: ignore[call-overload]
    file = f"{CACHE}/{zlib.crc32(source)}-{zlib.adler32(source)}-{len(source)}"
    try:
        with open(file, "rb") as kept:  # noqa: PTH123
            return marshal.loads(kept.read())
    except (OSError, EOFError, ValueError):
        code = _compile(source, filename, mode, dont_inherit=True)
        with open(f"{file}.{os.getpid()}", "wb") as new:  # noqa: PTH123
            marshal.dump(code, new)
        os.replace(new.name, file)  # noqa: PTH105
        return code


builtins.compile = _cached  # type: ignore[assignment]
gc.set_threshold(200_000)

if "ACCEL_LAB_PYTHON" in os.environ and getattr(sys, "orig_argv", None) == [sys.executable]:
    from warm_client import hand_over  # type: ignore[import-not-found]

    hand_over(os.environ["ACCEL_LAB_PYTHON"])
