"""Builds the imitation of NVIDIA's libraries."""

import shutil
import subprocess
from pathlib import Path

TOTAL = 4 << 20


def build(directory):
    source = Path(__file__).with_name("nvidia_driver.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-O1", "-o", directory / "libcuda.so.1", source], check=True)
    shutil.copy(directory / "libcuda.so.1", directory / "libnvidia-ml.so.1")
    return directory
