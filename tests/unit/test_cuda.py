import json
import shutil
import subprocess
import sys
import zipapp
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.acme.accel.plugins.module_utils import commands
from ansible_collections.acme.accel.plugins.module_utils._agent import cuda_scrub, programs, verdict
from ansible_collections.acme.accel.plugins.module_utils._agent.job import Job
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import cuda
from ansible_collections.acme.accel.plugins.module_utils._agent.methods.base import READ_BACK
from ansible_collections.acme.accel.plugins.module_utils._host.pci import loan
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support import libcuda, ptx
from tests.support.host import CARD, OTHER_CARD, SECRET

PROJECT = Path(__file__).parents[2]
SCRIPT = Path(cuda_scrub.__file__)
TOTAL = libcuda.TOTAL
# What the imitation reserves, then the page of the kernels' own counter.
FIRST_BLOCK, COVERED = 36 << 10, TOTAL - cuda_scrub.SMALLEST_BLOCK
FIRMWARE = {"vbios": "96.00.74.00.01", "inforom": "G520.0200.00.05"}


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    return libcuda.build(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def memory(host, libraries, monkeypatch):
    host.add(CARD, "10de:2330", "0302")
    host.probe_as_the_kernel_does(monkeypatch)
    for driver in ("vfio-pci", "nvidia"):
        (host.root / "sys/bus/pci/drivers" / driver).mkdir(exist_ok=True)
    host.write(f"proc/driver/nvidia/gpus/{CARD}/information", "Model: \t\t H100\nDevice Minor: \t 3")
    memory = host.write("memory", SECRET * (TOTAL // len(SECRET)))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries))
    monkeypatch.setenv("GPU_MEMORY", str(memory))
    monkeypatch.setattr(loan, "TIME_TO_LET_GO", 0)
    return memory


def scrub(**settings):
    return cuda.Cuda(settings).run(Job(Function(CARD)), {})


def is_back():
    return Function(CARD).on_vfio and not loan.is_lent(Function(CARD))


def test_all_that_the_driver_gives_is_zeroed_and_reported_against_the_total(host, memory):
    drivers = {}
    host.programs["modprobe"] = lambda module: drivers.update({module: Function(CARD).driver})
    outcome = scrub()
    assert (outcome.verified, outcome.bytes, outcome.details) == (READ_BACK, COVERED, {"total_bytes": TOTAL})
    assert memory.read_bytes()[FIRST_BLOCK:][:COVERED] == bytes(COVERED)
    assert outcome.evidence == FIRMWARE
    assert drivers["nvidia_uvm"] == "nvidia"
    assert is_back()


def test_the_survey_gives_the_same_evidence_and_writes_nothing(memory):
    before = memory.read_bytes()
    assert cuda.Cuda({}).survey(Job(Function(CARD))).evidence == FIRMWARE
    assert memory.read_bytes() == before
    assert is_back()


def test_a_card_with_neither_mig_nor_inforom_is_scrubbed(memory, monkeypatch):
    monkeypatch.setenv("GPU_FAULT", "plain card")
    assert scrub().evidence == {"vbios": FIRMWARE["vbios"]}


def test_an_inherited_choice_of_card_is_ignored(memory, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-0000:00:09.0")
    assert scrub().bytes == COVERED


FAULTS = {
    "mig": "MIG mode is on",
    "no vbios": "no VBIOS version",
    "corrupt inforom": "Corrupted infoROM",
    "no fabric": r"cuInit failed with an unknown error \(802\)",
    "half is taken": "under 95%",
    "gives host memory": "more memory than the card has",
    "kernels do not run": f" 0 of {COVERED} bytes read back as the pattern",
    "kernels stop after the pattern": f" 0 of {COVERED} bytes read back as zeros",
    "writes are lost": "read back as the pattern",
    "zeros are lost": "read back as zeros",
    "aliased": f"{COVERED - (1 << 20)} of {COVERED} bytes read back as the pattern",
    "stuck bit": f"{COVERED - cuda_scrub.CELL} of {COVERED} bytes",
    "compares nothing": "cannot tell the pattern from zeros",
    "ecc error": "CUDA_ERROR_ECC_UNCORRECTABLE",
    "crash": "ended with status -6",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_and_the_card_goes_back(memory, monkeypatch, fault):
    monkeypatch.setenv("GPU_FAULT", fault)
    with pytest.raises(AccelError, match=FAULTS[fault]):
        scrub()
    assert is_back()


def test_the_least_coverage_is_a_setting(memory, monkeypatch):
    monkeypatch.setenv("GPU_FAULT", "half is taken")
    parse = cuda.Cuda.SETTINGS["min_coverage"]
    assert scrub(min_coverage=parse("45", "min_coverage")).bytes == COVERED - TOTAL // 2
    for wrong in (0, 101, 0.95, True):
        with pytest.raises(AccelError, match="min_coverage"):
            parse(wrong, "min_coverage")


def test_the_card_goes_back_when_time_runs_out(memory, monkeypatch):
    def expire(*command):
        raise AccelError("time is up", "Wait.")

    monkeypatch.setattr(programs, "run", expire)
    with pytest.raises(AccelError, match="time is up"):
        scrub()
    assert is_back()


def test_a_card_that_something_holds_is_not_unbound_because_that_would_never_return(host, memory):
    host.open_node("/dev/nvidia3", "nvidia-persistenced")
    with pytest.raises(AccelError, match=r"held by process 4000 \(nvidia-persistenced\)"):
        scrub()
    assert Function(CARD).driver == "nvidia"
    host.let_go()
    loan.take_back(Function(CARD))
    assert is_back()


def test_a_passing_user_of_the_card_or_a_user_of_another_does_no_harm(host, memory, monkeypatch):
    host.open_node("/dev/nvidia3", "nvidia-smi")
    host.open_node("/dev/nvidia0", "python", pid=4001)
    monkeypatch.setattr(loan, "TIME_TO_LET_GO", 60)
    monkeypatch.setattr("time.sleep", lambda seconds: host.let_go())
    scrub()
    assert is_back()


def test_mode_setting_is_an_objection_and_keeps_the_card_if_it_starts_meanwhile(host, memory):
    host.write("sys/module/nvidia_drm/parameters/modeset", "Y")
    assert "modeset=0" in cuda.Cuda({}).objection(Function(CARD))
    with pytest.raises(AccelError, match="held by nvidia_drm"):
        scrub()


def test_an_objection_says_what_to_install(host, memory, monkeypatch, tmp_path):
    method = cuda.Cuda({})
    host.add(OTHER_CARD, "1002:74a1", "1200")
    assert [method.is_default(Function(each)) for each in (CARD, OTHER_CARD)] == [True, False]
    assert [method.objection(Function(each)) for each in (CARD, OTHER_CARD)] == [None, "it is not an NVIDIA GPU"]
    monkeypatch.setattr(commands, "attempt", lambda *command: subprocess.CompletedProcess(command, 1))
    assert "no module nvidia; install NVIDIA's driver" in method.objection(Function(CARD))
    # A broken file, so that a real driver on this machine is not found instead.
    (tmp_path / "libcuda.so.1").write_text("no library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert "libcuda.so.1 cannot be loaded" in method.objection(Function(CARD))


def test_the_file_runs_alone_and_prints_one_verdict(memory, monkeypatch, tmp_path):
    command = [sys.executable, "-I", "-S", shutil.copy(SCRIPT, tmp_path), "--address", CARD]
    (line,) = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert verdict.parse(line, "the VM").evidence == FIRMWARE
    for fault, options in (("mig", []), ("none", ["--only", "firmware"]), ("none", ["--only", "libraries"])):
        monkeypatch.setenv("GPU_FAULT", fault)
        (line,) = subprocess.run([*command, *options], capture_output=True, text=True).stdout.splitlines()
        with pytest.raises(AccelError, match="did not scrub it"):
            verdict.parse(line, "the VM")


def test_with_no_address_there_must_be_just_one_gpu(host, monkeypatch):
    monkeypatch.setattr(cuda_scrub, "DEVICES", host.device().parent)
    host.add("0000:00:01.0", "1234:1111", "0300")
    host.add("0000:01:00.1", "10de:22ba", "0403")
    host.add(CARD, "10de:2330", "0302")
    assert cuda_scrub.only_gpu() == CARD
    host.add(OTHER_CARD, "10de:2330", "0302")
    with pytest.raises(cuda_scrub.ScrubError, match="2 NVIDIA GPUs"):
        cuda_scrub.only_gpu()


def test_the_method_finds_its_script_inside_a_zip_that_has_since_been_replaced(memory, tmp_path):
    package = shutil.copytree(SCRIPT.parents[1], tmp_path / "app/accel", ignore=shutil.ignore_patterns("__pycache__"))
    for directory in list(package.glob("**/")):
        (directory / "__init__.py").touch()
    (package.parent / "__main__.py").write_text(
        "import os, sys\nfrom accel._agent.methods import cuda\nos.remove(sys.argv[0])\n"
        f"print(cuda._run_script('--address', '{CARD}').stdout)"
    )
    zipapp.create_archive(package.parent, tmp_path / "app.pyz")
    assert json.loads(subprocess.check_output([sys.executable, "-I", tmp_path / "app.pyz"]))["bytes"] == COVERED


@given(st.integers(1, 3), st.integers(1, 4), st.integers(1, 20), st.integers(0, 2**64 - 1), st.data())
def test_the_ptx_covers_every_word_and_no_more(groups, threads, cells, seed, data):
    # Across a 4 GiB line, which 32-bit arithmetic would not survive.
    start, tally = 0x7F00_FFFF_FFC0, 0
    words = range(start, start + cells * cuda_scrub.CELL, 8)
    memory = {tally: 0}

    def launch(kernel, mask):
        before = memory[tally]
        ptx.launch(cuda_scrub.PTX, kernel, groups, threads, [start, words.stop, seed | 1, mask, tally], memory)
        return memory[tally] - before

    launch("fill", cuda_scrub.PATTERN)
    assert sorted(memory) == [tally, *words]
    assert len({memory[word] for word in words[::2]}) == cells
    assert (launch("count", cuda_scrub.PATTERN), launch("count", cuda_scrub.ZEROS)) == (cells, 0)
    launch("fill", cuda_scrub.ZEROS)
    assert {memory[word] for word in words} == {0}
    memory[data.draw(st.sampled_from(words))] = 1 << data.draw(st.integers(0, 63))
    assert launch("count", cuda_scrub.ZEROS) == cells - 1


def test_the_benchmark_gives_a_ratio_or_says_why_not(memory, monkeypatch, tmp_path):
    def output():
        command = [sys.executable, "-m", "benchmarks.cuda"]
        return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True).stdout

    assert f"{CARD}: {COVERED} of {TOTAL} bytes" in output()
    (tmp_path / "libcuda.so.1").write_text("no library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert output().startswith("Not measured: this needs an NVIDIA GPU")
