"""Takes each safety guard out of a copy of the project, and checks that its test then fails.

Usage: check_guards.py [PART OF A GUARD'S NAME]...
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

PROJECT = Path(__file__).parents[1]
COLLECTION = Path("ansible_collections/acme/accel")
TESTS_FAILED = 1


def run_tests(copy: Path, tests: Iterable[str]) -> subprocess.CompletedProcess[str]:
    # With CI set, a test that skips stops the run, and does not pass for one that missed its guard.
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1", "CI": "true"}
    environment.setdefault("ACCEL_CAPTURES", str(PROJECT.parent / "shared/data"))
    command = [sys.executable, "-m", "pytest", "-x", "-q", *(f"tests/{test}" for test in tests)]
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)


def is_noticed(copy: Path, guard: dict[str, str]) -> bool:
    path = copy / COLLECTION / guard["file"]
    original = path.read_text()
    path.write_text(original.replace(guard["take_out"], guard.get("put_in", "False")))
    result = run_tests(copy, [guard["test"]])
    path.write_text(original)
    return result.returncode == TESTS_FAILED and "\nFAILED " in result.stdout


def main() -> None:
    guards = tomllib.loads((PROJECT / "tests/guards.toml").read_text())
    chosen = {name: guard for name, guard in guards.items() if any(part in name for part in sys.argv[1:] or [""])}
    unnoticed = 0
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory) / "project"
        shutil.copytree(PROJECT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        untouched = run_tests(copy, sorted({guard["test"] for guard in chosen.values()}))
        if untouched.returncode:
            sys.exit(f"The tests fail with every guard in place, so they would prove nothing:\n{untouched.stdout}")
        for name, guard in chosen.items():
            noticed = is_noticed(copy, guard)
            unnoticed += not noticed
            print(f"{'noticed  ' if noticed else 'UNNOTICED'}  {name}", flush=True)
    print(f"{len(chosen) - unnoticed} of {len(chosen)} guards have a test that fails without them.")
    sys.exit(bool(unnoticed))


if __name__ == "__main__":
    main()
