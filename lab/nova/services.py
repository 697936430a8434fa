"""Runs in a process of its own: Nova's API, conductor, scheduler and computes, on its fake libvirt.

Nova's periodic tasks run only when asked. Its services share one configuration, so each compute host's is in force
only while that starts or takes in a moving guest, which is when it reads its aliases.
"""

# Nova's import makes all later I/O cooperative. Its threads must not run, and talk, while a request is awaited.
from multiprocessing.connection import Connection  # isort: skip
import nova.tests.functional  # isort: skip

import sys
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import fixtures
import nova.conf
from keystoneauth1 import loading
from nova import service_auth
from nova.api.openstack import api_version_request
from nova.compute.resource_tracker import ResourceTracker
from nova.limit import utils as limit_utils
from nova.pci import request as pci_request
from nova.tests.fixtures import libvirt as fakelibvirt
from nova.tests.functional import fixtures as functional_fixtures
from nova.tests.functional import integrated_helpers
from nova.tests.functional.libvirt import base
from oslo_config import cfg
from oslo_limit import limit

OPTIONS = {
    "pci": ("device_spec", "alias", "report_in_placement"),
    "filter_scheduler": ("pci_in_placement",),
    "compute": ("provider_config_location",),
}
PASTE_FILE = Path(sys.prefix, "etc/nova/api-paste.ini")


class OutsidePlacement(functional_fixtures.PlacementFixture):  # type: ignore[misc]
    def __init__(self, url: str, token: str | None) -> None:
        super().__init__(token=token or "admin", db=False, use_intercept=False)
        self.endpoint = url

    def _configure_placement(self, conf_fixture: Any) -> None:
        conf_fixture.config(connection="sqlite://", group="placement_database")

    @staticmethod
    def _update_headers_with_version(headers: dict[str, str], version: str | None) -> None:
        functional_fixtures.PlacementFixture._update_headers_with_version(headers, version)
        headers["X-Roles"] = "admin,service"


def _arguments(directory: str) -> list[str]:
    sources = {"file": Path(directory, "nova.conf"), "dir": Path(directory, "nova.conf.d")}
    return [f"--config-{kind}={path}" for kind, path in sources.items() if path.exists()]


def _parse(directory: str) -> Any:
    """With oslo.config itself, as a service would."""
    parsed = cfg.ConfigOpts()
    # By the groups' names: Nova's own group objects would share their overrides with its configuration.
    for module in (nova.conf.pci, nova.conf.scheduler, nova.conf.compute):
        for group, options in module.list_opts().items():
            parsed.register_opts(options, group=getattr(group, "name", group))
    parsed(_arguments(directory), default_config_files=[], default_config_dirs=[])
    parsed.set_default("provider_config_location", f"{directory}/provider_config/", "compute")
    return parsed


def _pci_info(devices: list[dict[str, Any]]) -> Any:
    def place(address: str) -> tuple[int, ...]:
        return tuple(int(part, 16) for part in address.replace(".", ":").split(":")[1:])

    info = fakelibvirt.HostPCIDevicesInfo(num_pfs=0, num_vfs=0)
    for group, device in enumerate(devices):
        kind, parent = (device["sriov"] or "pci").upper(), device["parent"]
        ids = {"vend_id": device["vendor_id"], "prod_id": device["device_id"]}
        shape = {"vf_ratio": None if kind == "PCI" else 1, "parent": place(parent) if parent else None}
        info.add_device(kind, *place(device["address"]), group, 0, **ids, **shape)
    return info


def _power_off(driver: Any, context: Any, instance: Any, *_: Any, **__: Any) -> str:
    """A move, for guests that have no disks to copy."""
    driver.power_off(instance)
    return "{}"


def _forget_logins() -> None:
    """Using a login registers its options, some as required, which a real restart would undo."""
    nova.conf.CONF.clear()
    for group in ("placement", "service_user", "oslo_limit"):
        nova.conf.CONF.unregister_opts(loading.get_auth_plugin_conf_options("v3password"), group)
    service_auth.reset_globals()
    limit._SDK_CONNECTION = limit_utils.IDENTITY_CLIENT = None


def _novas_own_login(context: Any) -> Any:
    return service_auth.get_service_auth_plugin("placement")


class Cloud(base.ServersTestBase):  # type: ignore[misc]
    """Each public method is a request that lab.nova.client can make."""

    ADDITIONAL_FILTERS = ["NUMATopologyFilter", "PciPassthroughFilter"]  # noqa: RUF012
    ADMIN_API = True
    microversion = "latest"

    def __init__(self, placement_url: str, token: str | None, tell: Callable[..., Any]) -> None:
        super().__init__("run")
        self._has_keystone = bool(token)
        # Cyborg calls Nova's API in the middle of a build.
        self.CAST_AS_CALL = not self._has_keystone
        # The fixture calls `super` by its own name, so it is replaced only where it is used.
        placement = OutsidePlacement(placement_url, token)
        integrated_helpers.func_fixtures = SimpleNamespace(PlacementFixture=lambda: placement)
        self._tell = tell
        self._hypervisors: dict[str, Any] = {}
        self._parents: set[str] = set()
        self._settings: dict[str, Any] = {}
        self._controller = _parse("/nonexistent")
        _forget_logins()
        self.setUp()
        # Nova calls these "down" after a minute without a heartbeat.
        self.flags(service_down_time=24 * 3600)
        # Nova would ask this machine's sysfs.
        self.useFixture(fixtures.MockPatch("nova.pci.utils.is_physical_function", self._has_functions))
        self.useFixture(fixtures.MockPatch("nova.pci.utils.get_function_by_ifname", return_value=(None, False)))
        self.useFixture(fixtures.MockPatch("nova.virt.libvirt.LibvirtDriver.migrate_disk_and_power_off", _power_off))
        # A request to this API has no token that Nova could pass on to Cyborg, so Nova's own stands in for it.
        self.useFixture(fixtures.MockPatch("nova.context.RequestContext.get_auth_plugin", _novas_own_login))
        self._watch_libvirt()
        self._claim_moves_by_the_hosts_aliases()

    def _setup_services(self) -> None:
        self.flags(api_paste_config=str(PASTE_FILE), group="wsgi")
        super()._setup_services()

    def _has_functions(self, *address: str) -> bool:
        return "{}:{}:{}.{}".format(*address) in self._parents

    def _watch_libvirt(self) -> None:
        def announcing(event: str, method: Callable[..., Any]) -> Callable[..., Any]:
            def call(domain: Any, *arguments: Any) -> Any:
                refusal = self._tell(event, domain._connection.getHostname(), domain.XMLDesc(0))
                if refusal:
                    raise fakelibvirt.make_libvirtError(fakelibvirt.libvirtError, refusal)
                return method(domain, *arguments)

            return call

        events = {"createWithFlags": "start", "destroy": "stop", "shutdown": "stop", "undefine": "undefine"}
        for name, event in events.items():
            replacement = announcing(event, getattr(fakelibvirt.Domain, name))
            self.useFixture(fixtures.MockPatchObject(fakelibvirt.Domain, name, replacement))

    def _use(self, parsed: Any, *only: str) -> None:
        for group, names in OPTIONS.items():
            self.flags(group=group, **{name: parsed[group][name] for name in names if name in only or not only})
        pci_request.get_alias_from_config.cache_clear()

    @contextmanager
    def _as_host(self, host: str) -> Iterator[None]:
        self._use(self._settings[host])
        try:
            yield
        finally:
            self._use(self._controller, "alias", "pci_in_placement")

    def _claim_moves_by_the_hosts_aliases(self) -> None:
        def claim(tracker: Any, *arguments: Any, **options: Any) -> Any:
            with self._as_host(tracker.host):
                return move_claim(tracker, *arguments, **options)

        move_claim = ResourceTracker._move_claim
        self.useFixture(fixtures.MockPatchObject(ResourceTracker, "_move_claim", claim))

    def configure_controllers(self, directory: str) -> None:
        self._controller = _parse(directory)
        self._use(self._controller, "alias", "pci_in_placement")
        # As the API does when it starts.
        pci_request.get_alias_from_config()
        if self._has_keystone:
            # Its logins and its quota driver come from the files as they are.
            _forget_logins()
            nova.conf.CONF(_arguments(directory), default_config_files=[], default_config_dirs=[])

    def act_for(self, project: str) -> None:
        self.admin_api.project_id = project

    def set_newest_version(self, version: str) -> None:
        api_version_request._MAX_API_VERSION = version

    def stop_compute(self, host: str) -> None:
        self.compute_rp_uuids.pop(host, None)
        if host in self.computes:
            self.computes.pop(host).stop()

    def restart_compute(self, host: str, directory: str, devices: list[dict[str, Any]]) -> None:
        self.stop_compute(host)
        host_info = fakelibvirt.HostInfo(cpu_nodes=1, cpu_cores=4, cpu_threads=2, kB_mem=32 << 20)
        hypervisor = self._hypervisors.setdefault(host, self._get_connection(host_info, hostname=host))
        hypervisor.pci_info = _pci_info(devices)
        self._parents = {device["parent"] for device in devices}
        # A host whose service was deleted is deployed anew, with another identity.
        mapped = {each.host for each in nova.objects.HostMappingList.get_all(nova.context.get_admin_context())}
        if host not in mapped and self.host_mappings.pop(host, None):
            setattr(base.uuids, f"node_{host}", str(uuid.uuid4()))
        self._settings[host] = _parse(directory)
        with self._as_host(host):
            self.start_compute(host, connection=hypervisor)

    def run_periodic_tasks(self, expire_cache: bool) -> None:
        for compute in self.computes.values():
            if expire_cache:
                compute.manager.reportclient._association_refresh_time.clear()
            compute.manager.update_available_resource(nova.context.get_admin_context())

    def reap_deleted_guests(self) -> None:
        for compute in self.computes.values():
            compute.manager._cleanup_running_deleted_instances(nova.context.get_admin_context())

    def request(self, method: str, path: str, body: str | None, version: str) -> tuple[int, str]:
        self.admin_api.microversion = version
        headers = {"Content-Type": "application/json"}
        response = self.admin_api.request(self.admin_api.base_url + path, method, body, {**headers, **self._identity()})
        return response.status_code, response.text

    def _identity(self) -> dict[str, str]:
        api = self.admin_api
        return {
            "X-Auth-User": api.auth_user,
            "X-Auth-Project-Id": api.project_id,
            "X-Roles": ",".join(api.roles),
            "OpenStack-API-Version": f"compute {api.microversion}",
        }

    def pause(self, seconds: float) -> None:
        """Nova's own threads run only while this process is not waiting for a request."""
        time.sleep(seconds)

    def log(self) -> str:
        return str(self.stdlog.logger.output)


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    cloud = None

    def tell(*event: Any) -> Any:
        connection.send(("event", event))
        return connection.recv()

    while True:
        name, arguments = connection.recv()
        try:
            if name == "begin":
                if cloud:
                    cloud.doCleanups()
                cloud, answer = Cloud(arguments[0], arguments[1], tell), None
            else:
                answer = getattr(cloud, name)(*arguments)
            connection.send(("answer", answer))
        except Exception as error:
            traceback.print_exc(file=sys.__stderr__)
            connection.send(("error", f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    main()
