"""A Nova or Cyborg service on this host, from a package, in a virtual environment or in a container."""

from __future__ import annotations

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from . import settings

ROOT = Path("/")
PROC = Path("/proc")


@dataclass(frozen=True)
class Installation:
    program: str
    root: Path
    """The host's, or that of the container that it runs in."""
    prefix: str | None
    arguments: str = ""

    def _inside(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    @property
    def version(self) -> str | None:
        directories = self._inside(self.prefix).glob("lib*/python3*/*-packages") if self.prefix else []
        found = metadata.distributions(name="nova", path=sorted(map(str, directories)))
        return next((each.version for each in found), None)

    def _listing(self, directory: str, pattern: str) -> list[str]:
        return [f"{directory.rstrip('/')}/{path.name}" for path in sorted(self._inside(directory).glob(pattern))]

    def read_settings(self, config_dir: str) -> list[dict[str, Any]]:
        """In the order in which it reads them."""
        project = self.program.partition("-")[0]
        files = re.findall(r"--config-file[= ](\S+)", self.arguments)
        files = files or [f"/etc/{project}/{project}.conf", f"/etc/{project}/{self.program}.conf"]
        directories = re.findall(r"--config-dir[= ](\S+)", self.arguments)
        directories = directories or [f"/etc/{project}/{self.program}.conf.d"]
        files += [name for directory in (*directories, config_dir) for name in self._listing(directory, "*.conf")]
        present = [name for name in dict.fromkeys(files) if self._inside(name).is_file()]
        return [setting for name in present for setting in settings.read(self._inside(name), name)]

    def _sees_hosts(self, directory: str) -> bool:
        """Whether a file that is written there on the host would reach it."""
        if not directory.startswith("/") or "$" in directory:
            return False
        for path in (Path(directory), *Path(directory).parents):
            inside, outside = self._inside(str(path)), ROOT / path.relative_to(path.anchor)
            if inside.exists() or outside.exists():
                return inside.exists() and outside.exists() and inside.samefile(outside)
        return False

    def provider_configs(self, found: list[dict[str, Any]]) -> dict[str, Any]:
        places = [each["value"] for each in found if each["option"] == "provider_config_location"]
        directory = places[-1] if places else "/etc/nova/provider_config"
        # Nova's own listing leaves hidden files out.
        names = self._listing(directory, "[!.]*.yaml")
        return {
            "provider_configs": [
                {"file": name, "text": self._inside(name).read_text(encoding="utf-8")} for name in names
            ],
            "provider_config_dir": {
                "path": directory.rstrip("/"),
                "exists": self._inside(directory).is_dir(),
                "is_hosts": self._sees_hosts(directory),
            },
        }


def find(program: str) -> Installation:
    command = re.compile(
        rf"(?:\S*python\S*(?: -\w+)* |{re.escape(program)}: .*\[)?(/\S*)/bin/{re.escape(program)}\b(.*)"
    )
    for process in sorted(PROC.glob("[0-9]*"), key=lambda path: int(path.name)):
        with suppress(OSError):
            found = command.match((process / "cmdline").read_bytes().decode(errors="replace").replace("\0", " "))
            if found:
                return Installation(program, process / "root", found[1], found[2].rstrip("] "))
    on_path = shutil.which(program)
    return Installation(program, ROOT, str(Path(on_path).resolve().parents[1]) if on_path else None)
