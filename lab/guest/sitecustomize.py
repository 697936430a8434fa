"""Keeps what the guest's Python compiles from zip files. Otherwise that is most of each emulated Ansible task."""

import marshal
import os
import zipimport
import zlib
from types import CodeType

CACHE = "/var/cache/zip-bytecode"
_compile_source = zipimport._compile_source  # type: ignore[attr-defined]


# Without pathlib, whose import every start of Python would pay for.
def _cached(path: str, source: bytes) -> CodeType:
    file = f"{CACHE}/{zlib.crc32(source)}-{zlib.adler32(source)}-{len(source)}"
    try:
        with open(file, "rb") as kept:  # noqa: PTH123
            code: CodeType = marshal.loads(kept.read())
    except (OSError, EOFError, ValueError):
        code = _compile_source(path, source)
        with open(f"{file}.{os.getpid()}", "wb") as new:  # noqa: PTH123
            marshal.dump(code, new)
        os.replace(new.name, file)  # noqa: PTH105
    return code


zipimport._compile_source = _cached  # type: ignore[attr-defined]
