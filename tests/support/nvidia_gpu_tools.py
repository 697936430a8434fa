#!/usr/bin/env python3
"""Imitates NVIDIA's gpu-admin-tools v2025.10.20: its order of work, its log, its exit statuses and its silences.

The card is the JSON file that GPU_STATE names, and its configuration space is a file in the test's sysfs.
"""

import argparse
import json
import logging
import os
import sys
from logging import error, info, warning
from pathlib import Path

STATE = Path(os.environ["GPU_STATE"])
DEFAULTS = {"ecc": True, "mig": False, "cc": "off", "ppcie": "off"}
KNOBS = {"V100": [], "T4": ["ecc"], "A100": ["ecc", "mig"], "H100": ["ecc", "cc", "ppcie"], "B200": ["ecc", "cc"]}
# The command register and the BARs, of the selected function alone.
RESTORED = [slice(0x04, 0x08), slice(0x10, 0x28)]


class GpuError(Exception):
    pass


def fail(message):
    error(message)
    sys.exit(1)


class Gpu:
    def __init__(self, state, path):
        self.state, self.path = state, path
        self.modes, self.fault, self.knobs = state["modes"], state["fault"], KNOBS[state["name"]]

    def __str__(self):
        return f"GPU {self.path.name} {self.state['name']} 0x2330 BAR0 0xa0000000"

    def wake(self):
        if (self.path / "power/control").read_text().strip() != "on":
            warning(f"{self} was in D3/control:auto, forced power control to on. New state D0")
            # The kernel writes back what it saved when the function went to sleep.
            (self.path / "config").write_bytes(bytes.fromhex(self.state["config_at_sleep"]))

    def reset_with_sbr(self):
        if self.fault == "no bridge":
            return error("Cannot reset the GPU with SBR as the upstream bridge is not accessible")
        if self.fault == "reset goes nowhere":
            return None
        before = (self.path / "config").read_bytes()
        gone = self.fault in ("link stays down", "leaves the bus")
        for config in self.path.resolve().parent.glob("*/config"):
            config.write_bytes(b"\xff" * 4096 if gone else bytes.fromhex(self.state["config_at_reset"]))
        if self.fault == "link stays down":
            error("PciBridge 0000:00:01.0 c030:1000 Link failed to train")
            error("PciBridge 0000:00:01.0 c030:1000 link training failed after SBR try 0")
        if not gone:
            after = bytearray((self.path / "config").read_bytes())
            for span in RESTORED:
                after[span] = before[span]
            (self.path / "config").write_bytes(after)
        self.modes.update({} if self.fault == "modes stick" else self.state["pending"])
        self.state.update(pending={}, resets=self.state["resets"] + 1, dirty=self.fault == "clear never ends")
        return None

    def wait_for_clear(self):
        if "on" in self.modes.values():
            raise GpuError(f"gpu {self} reg 0x100b20 = 0xbadf1100, bad?")
        # With no reset, the register still tells of the last boot's clear.
        if self.fault == "clear never ends":
            raise GpuError("Timed out polling register memory_clear_finished (0x100b20), value 0x0")

    def require(self, knob, message):
        if knob not in self.knobs:
            fail(f"{message} on {self}")

    def set(self, knob, value):
        self.state["pending"][knob] = value
        self.state["written"].append(knob)


def per_gpu(gpu, options):
    if options.query_ecc_state:
        gpu.require("ecc", "Querying ECC state not supported")
        if "on" in gpu.modes.values():
            raise GpuError(f"{gpu} has CC mode on and querying ECC is blocked")
        gpu.wait_for_clear()
        if gpu.fault != "other wording":
            info(f"{gpu} ECC is {'enabled' if gpu.modes['ecc'] else 'disabled'}")
    if options.set_cc_mode:
        gpu.require("cc", "Configuring CC not supported")
        gpu.set("cc", options.set_cc_mode)
    if options.query_cc_mode:
        gpu.require("cc", "Querying CC mode is not supported")
        info(f"{gpu} CC mode is {gpu.modes['cc']}")
    if options.clear_memory:
        if not gpu.knobs or gpu.fault == "cannot clear":
            error(f"Clearing memory not supported on {gpu}")
        else:
            gpu.wait_for_clear()
    if options.query_mig_mode:
        assert "mig" in gpu.knobs
        info(f"{gpu} MIG mode is {'enabled' if gpu.modes['mig'] else 'disabled'}")


def per_gpu_or_switch(gpu, options):
    for knob, name in (("cc", "CC"), ("ppcie", "PPCIe")):
        if gpu.modes[knob] != "off":
            warning(f"{gpu} has {name} mode {gpu.modes[knob]}, some functionality may not work")
    if options.set_ppcie_mode:
        gpu.require("ppcie", "Configuring PPCIe not supported")
        gpu.set("ppcie", options.set_ppcie_mode)
    if options.query_ppcie_mode:
        gpu.require("ppcie", "Querying PPCIe mode is not supported")
        info(f"{gpu} PPCIe mode is {gpu.modes['ppcie']}")
    if options.knobs_reset_to_defaults_list:
        if not gpu.knobs:
            raise ValueError(f"{gpu} does not support knob reset")
        defaults = {knob: DEFAULTS[knob] for knob in gpu.knobs}
        info(f"{gpu} {defaults}")
    for knob in options.knobs_reset_to_defaults:
        if knob not in gpu.knobs:
            raise ValueError(f"{gpu} doesn't support knob {knob}")
        gpu.set(knob, DEFAULTS[knob])


def parse_options():
    parser = argparse.ArgumentParser()
    parser.add_argument("--devices")
    parser.add_argument("--set-cc-mode", choices=["off", "on", "devtools"])
    parser.add_argument("--set-ppcie-mode", choices=["off", "on"])
    parser.add_argument("--knobs-reset-to-defaults", nargs="+", default=[])
    queries = [f"query-{what}" for what in ("ecc-state", "cc-mode", "ppcie-mode", "mig-mode")]
    for flag in ("reset-with-sbr", "clear-memory", "knobs-reset-to-defaults-list", *queries):
        parser.add_argument(f"--{flag}", action="store_true")
    return parser.parse_args()


def main(state):
    print(f"NVIDIA GPU Tools version v2025.10.20o\nCommand line arguments: {sys.argv}")
    options = parse_options()
    layout = "%(asctime)s.%(msecs)03d %(levelname)-8s %(message)s"
    logging.basicConfig(level=logging.INFO, format=layout, datefmt="%Y-%m-%d,%H:%M:%S")
    if not options.devices or state["fault"] == "selects nothing":
        return info("No GPU specified, select GPU with --gpu, --gpu-bdf, or --gpu-name")
    # Even a full address is matched as a substring, in no set order.
    found = sorted(Path(state["devices"]).glob(f"*{options.devices}*"), reverse=True)
    if not found:
        fail(f"No devices found matching: {options.devices}")
    gpu = Gpu(state, found[0])
    if gpu.fault == "unknown card":
        error(f"Unknown Nvidia device {gpu.path}: GPU {gpu.path.name} 0x162000a1 bar0 0xa0000000")
        return info(f"Selected Nvidia {gpu.path.name} BAR0 0xa0000000 devid 0x1e30")
    gpu.wake()
    info(f"Selected {gpu}")
    if options.reset_with_sbr:
        gpu.reset_with_sbr()
    per_gpu(gpu, options)
    return per_gpu_or_switch(gpu, options)


if __name__ == "__main__":
    card = json.loads(STATE.read_text())
    try:
        main(card)
    finally:
        STATE.write_text(json.dumps(card))
