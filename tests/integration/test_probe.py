"""The probe goes where Ansible goes, and silence that it could not have broken proves nothing."""

import errno
import socket
import subprocess
import threading
from contextlib import nullcontext

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish.probe import Probe
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.conda import conda_programs
from lab.redfish.systems import ListeningPort
from tests.support.servers import EVERY_CONSENT, REINSTALL, ensure, events
from tests.support.services import host_variables, in_production

BLIND = {
    "does not resolve": socket.gaierror(socket.EAI_NONAME, "Name or service not known"),
    "no route": OSError(errno.ENETUNREACH, "Network is unreachable"),
}


@pytest.fixture
def machine(new_machine):
    machine = new_machine(cards=[])
    machine.world.set_fault("gpu01", "no_boot_progress")
    return machine


@pytest.mark.parametrize("cause", BLIND)
@pytest.mark.parametrize("consent", [{}, EVERY_CONSENT, REINSTALL])
@pytest.mark.parametrize("is_running", [True, False])
def test_a_blind_probe_resets_nothing_erases_nothing_and_suggests_neither(
    machine, monkeypatch, cause, consent, is_running
):
    def connect(address, *arguments, real=socket.create_connection, **options):
        if address[0] == "gpu01.invalid":
            raise BLIND[cause]
        return real(address, *arguments, **options)

    monkeypatch.setattr(socket, "create_connection", connect)
    with pytest.raises(AccelError, match=cause) as failure:
        ensure(
            in_production(machine) if is_running else machine,
            ready={"host": "gpu01.invalid"},
            boot_timeout=1,
            **consent,
        )
    assert "erase" not in str(failure.value)
    assert {"reset", "installer started"}.isdisjoint(events(machine))


@pytest.fixture
def jump_host(tmp_path):
    """OpenSSH's configuration for a real sshd, which each connection starts on a pipe, as nobody."""
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    (tmp_path / "sshd_config").write_text(
        f"HostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\nStrictModes no\nPidFile none\n"
    )
    (tmp_path / "config").write_text(
        f"Host bastion\nUser nobody\n"
        f"ProxyCommand unshare --map-user=nobody {conda_programs('openssh')}/sshd -i -e -f {tmp_path}/sshd_config\n"
        f"IdentityFile {tmp_path}/user\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel INFO\n"
        "Host broken\nProxyCommand false\n"
    )
    return str(tmp_path / "config")


@pytest.fixture
def greeter():
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def greet():
            with listener.accept()[0] as connection:
                connection.sendall(b"SSH-2.0-OpenSSH_9.2\r\n")
                connection.recv(100)

        threading.Thread(target=greet, daemon=True).start()
        yield listener.getsockname()[1]


def behind(config, jump, port):
    return Probe("127.0.0.1", 22, ("ssh", "-F", config, f"-oPort={port}", f"-oProxyJump={jump}"))


def test_a_server_behind_a_jump_host_is_reached_through_it(jump_host, greeter):
    assert behind(jump_host, "bastion", greeter).answers()


def test_silence_counts_only_if_the_jump_host_tried_the_server(jump_host):
    down = ListeningPort()
    tried, untried = (behind(jump_host, jump, down.ssh_port) for jump in ("bastion", "broken"))
    assert (tried.answers(), tried.blindness(), untried.answers()) == (False, None, False)
    assert "the jump host did not try it" in untried.blindness()


@pytest.mark.parametrize("way", ["ansible_ssh_port", "a template", "ssh's configuration", "the command line"])
def test_the_playbook_probes_where_ansible_would_connect(machine, playbook, tmp_path, way):
    variables = host_variables(in_production(machine))
    port = variables.pop("ansible_port")
    (tmp_path / "config").write_text(f"Host by-config\nHostName 127.0.0.1\nPort {port}\n")
    closed = ListeningPort()
    variables |= {
        "ansible_ssh_port": {"ansible_port": closed.ssh_port, "ansible_ssh_port": port},
        "a template": {"ansible_port": "{{ its_port }}", "its_port": port},
        "ssh's configuration": {
            "ansible_host": "by-config",
            "its_config": str(tmp_path / "config"),
            "ansible_ssh_common_args": "-F {{ its_config }}",
        },
        "the command line": {},
    }[way]
    flags = [f"--ssh-extra-args=-o Port={port}"] if way == "the command line" else []
    assert "Servers: 1 unchanged" in playbook("provision", *flags, gpu01=variables).output


def test_the_playbook_erases_nothing_behind_a_jump_host_that_is_down(machine, playbook):
    variables = host_variables(machine) | {"ansible_ssh_common_args": "-o ProxyCommand=false"}
    run = playbook("provision", "-e", "accel_erase=gpu01:os", gpu01=variables)
    assert "through its ProxyCommand cannot be probed" in run.output
    assert "installer started" not in events(machine)


@pytest.mark.parametrize("is_replaced", [True, False])
def test_a_server_that_comes_back_with_its_old_host_key_was_not_reinstalled(machine, jump_host, tmp_path, is_replaced):
    def new_key():
        (tmp_path / "host").unlink()
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "host"], check=True)

    # The jump host's sshd is this server's here, and is reached only while the simulated OS is up.
    port = in_production(machine).server.os.ssh_port
    is_up = f"bash -c ': </dev/tcp/127.0.0.1/{port}' 2>/dev/null"
    sshd = f"unshare --map-user=nobody {conda_programs('openssh')}/sshd -i -f {tmp_path}/sshd_config"
    (tmp_path / "proxy").write_text(f"{is_up} && exec {sshd}\n")
    machine.server.os.erase = new_key if is_replaced else lambda: None
    machine.world.delays.os_install = 2
    ready = {"host": "gpu01", "ssh": ["ssh", "-F", jump_host, f"-oProxyCommand=sh {tmp_path}/proxy"]}
    with nullcontext() if is_replaced else pytest.raises(AccelError, match="same SSH host key"):
        assert ensure(machine, **REINSTALL, ready=ready)["installed"]
