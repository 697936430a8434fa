"""The lab's command line."""

import argparse
import json
import os
import shlex
import signal
import sys
from pathlib import Path

from lab import background, demo
from lab.errors import LabError
from lab.playbooks import PROJECT
from lab.redfish.faults import FAULTS
from lab.redfish.world import World

WELCOME = """\
The lab is up, and its server is off. Its logs are in {directory}. Try:

  . .venv/bin/activate
  ansible-playbook -i inventories/lab acme.accel.site -e accel_erase=gpu01:os
  python -m lab ssh nova boot alice --secret hello
  python -m lab ssh accel-scrub status

`make lab-down` stops it."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m lab")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="run the main job in a lab of its own")
    commands.add_parser("up", help="start the lab in the background")
    commands.add_parser("down", help="stop it")
    commands.add_parser("serve", help="what `up` runs")
    commands.add_parser("ssh", help="run a command, or a shell, in the guest").add_argument("words", nargs="...")
    listing = "\n".join(f"  {name:<24}{effect}" for name, effect in FAULTS.items())
    fault = commands.add_parser(
        "fault",
        help="make a BMC misbehave",
        epilog=f"faults:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    fault.add_argument("part", choices=["gpu01", "dpu0", "dpu1"])
    fault.add_argument("fault")
    fault.add_argument("--off", action="store_true", help="end the fault")
    delay = commands.add_parser("delay", help="change how long a stage takes")
    delay.add_argument("stage", choices=list(vars(World().delays)))
    delay.add_argument("seconds", type=float)
    return parser


def _ssh(directory: Path, words: list[str]) -> None:
    if not background.is_up(directory):
        raise LabError("The lab is not up. Run `make lab-up`.")
    lab = json.loads((directory / "lab.json").read_text())
    os.execvp("ssh", ["ssh", *shlex.split(lab["ssh_options"]), "-p", str(lab["ssh_port"]), "root@127.0.0.1", *words])


def _run(args: argparse.Namespace, directory: Path) -> None:
    if args.command == "demo":
        demo.main()
    elif args.command == "up":
        background.up(directory)
        print(WELCOME.format(directory=directory))
    elif args.command == "down":
        background.down(directory)
    elif args.command == "serve":
        background.serve(directory)
    elif args.command == "ssh":
        _ssh(directory, args.words)
    elif args.command == "fault":
        World().set_fault(args.part, args.fault)
        background.send(directory, {"fault": [args.part, args.fault, not args.off]})
    else:
        background.send(directory, {"delay": [args.stage, args.seconds]})


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        _run(_parser().parse_args(), Path(os.environ.get("ACCEL_LAB_DIR") or PROJECT / ".lab").resolve())
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


if __name__ == "__main__":
    main()
