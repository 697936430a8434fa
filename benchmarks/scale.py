"""Whether a server costs as much among a thousand as among a hundred."""

import sys
import tempfile
from pathlib import Path

from benchmarks.controller import measure
from benchmarks.fleet import FORKS, is_correct, simulated_fleet

FEW, MANY = 100, 1000
CARDS = 2
BOOT_TIMEOUT = 20
IDLE_ACTION = """
import gc, time, sushy
from ansible.plugins.action import ActionBase

gc.freeze()

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        time.sleep(25)
        return {}
"""
IDLE_PLAY = """
- hosts: all
  gather_facts: false
  strategy: host_pinned
  tasks:
    - idle: {server: "{{ inventory_hostname }}"}
      delegate_to: localhost
"""


def cpu_per_server(servers: int) -> float:
    with simulated_fleet(servers, CARDS) as fleet:
        run = fleet.provision(BOOT_TIMEOUT)
        correct = sum(map(is_correct, fleet.machines))
    print(
        f"{servers} servers with {CARDS} cards, {FORKS} forks: {correct} correct, {run.seconds:.0f} s,"
        f" {run.peak_pss / 1e9:.2f} GB (PSS), {run.cpu / servers:.2f} CPU s each"
    )
    assert (run.status, correct) == (0, servers), run.output[-3000:]
    return run.cpu / servers


def memory_of_idle_forks() -> int:
    """What Ansible itself needs, whatever its workers do."""
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        (directory / "action_plugins").mkdir()
        (directory / "action_plugins/idle.py").write_text(IDLE_ACTION)
        (directory / "idle.yml").write_text(IDLE_PLAY)
        (directory / "hosts").write_text(f"gpu[1:{FORKS}]")
        run = measure(directory / "hosts", directory / "idle.yml", "--forks", str(FORKS))
    assert run.status == 0, run.output[-3000:]
    return run.peak_pss


def main(few: int = FEW, many: int = MANY) -> None:
    among_few = cpu_per_server(few)
    print(f"{cpu_per_server(many) / among_few:.2f} times the CPU for each; the targets are 1.3 at most, and under 3 GB")
    print(f"{FORKS} forks of an action that only sleeps: {memory_of_idle_forks() / 1e9:.2f} GB (PSS)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
