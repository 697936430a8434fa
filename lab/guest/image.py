"""Builds the guest's disk once, and keeps it in the user's cache."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from lab.errors import LabError

RECIPE = Path(__file__).with_name("build-image.sh")


def ensure_image() -> Path:
    """Return the directory that holds the disk and its SSH key."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "acme-accel"
    cache.mkdir(parents=True, exist_ok=True)
    inputs = b"".join(path.read_bytes() for path in (RECIPE, *sorted(RECIPE.parents[1].glob("speedup/*.py"))))
    image = cache / f"guest-{hashlib.sha256(inputs).hexdigest()[:12]}"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not image.exists():
            _build(image)
    return image


def _build(image: Path) -> None:
    partial, log = image.with_suffix(".partial"), image.with_suffix(".log")
    print(f"Building the Debian guest in {image}. This needs root and takes a few minutes, once.", flush=True)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    sudo = ["sudo"] if os.geteuid() else []
    owner = f"{os.getuid()}:{os.getgid()}"
    mirror = os.environ.get("ACCEL_LAB_MIRROR", "").split()
    with log.open("w") as output:
        result = subprocess.run([*sudo, "sh", RECIPE, partial, owner, *mirror], stdout=output, stderr=output)
    if result.returncode:
        raise LabError(f"The guest image did not build. See {log}.")
    partial.rename(image)


if __name__ == "__main__":
    try:
        ensure_image()
    except LabError as error:
        sys.exit(str(error))
