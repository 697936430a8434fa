"""Finding Nova on a host, and reading its files."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils.nova import installation
from tests.support.nova_host import install_nova, with_nova_installed


@pytest.fixture
def host(host, monkeypatch):
    monkeypatch.setattr(installation.shutil, "which", lambda program: None)
    return with_nova_installed(host, monkeypatch)


def lines(config_dir="/etc/nova/nova.conf.d"):
    found = installation.find("nova-compute").read_settings(config_dir)
    return [(each["file"], each["line"], each["option"], each["value"]) for each in found]


def test_files_are_read_as_people_write_them_and_no_password_comes_along(host):
    written = (
        "\ufeff[DEFAULT]\r\ntransport_url = rabbit://nova:hunter2@mq\r\npci_alias: 1\r\n"
        "[PCI]\r\n#alias = 0\r\nalias='2'\r\npassthrough_whitelist = [3,\r\n    4]\r\nalias =\r\n[api]\r\nalias = 5\r\n"
    )
    host.write("etc/nova/nova.conf", written.encode())
    host.write("etc/nova/nova.conf.d/own.conf", "[pci]\ndevice_spec = 6")
    host.write("etc/nova/nova.conf.d/own.conf.bak", "[pci]\ndevice_spec = 7")
    assert lines() == [
        ("/etc/nova/nova.conf", 3, "alias", "1"),
        ("/etc/nova/nova.conf", 6, "alias", "2"),
        ("/etc/nova/nova.conf", 7, "device_spec", "[3, 4]"),
        ("/etc/nova/nova.conf.d/own.conf", 2, "device_spec", "6"),
    ]


def test_the_running_process_shows_its_own_version_and_files_as_in_a_container(host):
    container = host.root / "container"
    command = [
        "/var/lib/kolla/venv/bin/python3",
        "/var/lib/kolla/venv/bin/nova-compute",
        "--config-file",
        "/srv/a.conf",
    ]
    host.write("proc/60/cmdline", b"less\0/usr/bin/nova-compute\0")
    host.write("proc/70/cmdline", "\0".join(command).encode())
    (host.root / "proc/70/root").symlink_to(container)
    packages = "container/var/lib/kolla/venv/lib/python3.12/site-packages"
    host.write(f"{packages}/nova-33.0.2.dist-info/METADATA", "Name: nova\nVersion: 33.0.2")
    host.write("container/srv/a.conf", "[pci]\nalias = 1")
    host.write("etc/nova/nova.conf", "[pci]\nalias = 2")
    assert (installation.find("nova-compute").version, lines()) == ("33.0.2", [("/srv/a.conf", 2, "alias", "1")])


def test_the_directory_of_provider_configurations_is_the_hosts_only_where_a_container_mounts_it(host):
    def is_hosts(root, *places):
        found = [{"option": "provider_config_location", "value": place} for place in places]
        nova = installation.Installation("nova-compute", root, None)
        return nova.provider_configs(found)["provider_config_dir"]["is_hosts"]

    container = host.root / "container"
    for path in ("etc/nova/nova.conf", "container/etc/nova/nova.conf", "srv/nova.conf"):
        host.write(path, "")
    (container / "srv").symlink_to(host.root / "srv")
    assert [is_hosts(host.root), is_hosts(container), is_hosts(container, "/srv/providers/")] == [True, False, True]
    assert [is_hosts(host.root, place) for place in ("providers", "$state_path/providers")] == [False, False]


def test_a_stopped_nova_is_found_on_the_path_or_has_no_version(host, monkeypatch):
    install_nova(host, "32.1.0", "/opt/nova")
    (host.root / "proc/700/cmdline").unlink()
    assert installation.find("nova-compute").version is None
    monkeypatch.setattr(installation.shutil, "which", lambda program: f"/opt/nova/bin/{program}")
    assert installation.find("nova-compute").version == "32.1.0"
