"""Programs that Debian lacks, from conda-forge. They are kept beside the guest's image."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from lab.errors import LabError


def conda_programs(*packages: str) -> Path:
    """The directory that has their programs."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "acme-accel")
    prefix = cache / "_".join(packages).replace("=", "-")
    cache.mkdir(parents=True, exist_ok=True)
    # Tests run side by side, and one would remove what another is fetching.
    with (cache / "conda-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "ready").exists():
            if not shutil.which("micromamba"):
                raise LabError(f"Install micromamba, which fetches {' and '.join(packages)}.")
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
            (prefix / "ready").touch()
    return prefix / "bin"
