"""The imitated host in a cloud with real Keystone and Cyborg too, in a region of its own."""

import json
from contextlib import contextmanager

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._host.pci import sysfs
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import connect
from lab.cyborg import run_cyborg
from lab.placement import GATE
from tests.support.cloud import CARDS, FPGAS, H100, Cloud
from tests.support.services import call

REGION, NOVAS_USER, SERVICE_USER = "RegionTwo", "nova", "nova-service"
SIZE = {"vcpus": 1, "ram": 512, "disk": 1}
FLAVORS = [
    {"name": "gpu", "devices": "h100", **SIZE},
    {"name": "xilinx", "devices": [{"name": "xilinx"}], **SIZE},
    {"name": "hopper", "devices": [{"name": "h100", "count": 2, "traits": "custom_gpu_nvidia_2330"}], **SIZE},
]
CLASS_NAMES = {"0302": "3D controller", "1200": "Processing accelerators"}
NOVA_CONF = """\
[placement]
{login}
[service_user]
send_service_user_token = true
{service_login}
[cyborg]
region_name = {region}
"""


class WholeCloud(Cloud):
    def __init__(self, directory, monkeypatch, rig, keystone, cyborg):
        self.keystone, self.cyborg, self.moments = keystone, cyborg, {}
        super().__init__(directory, monkeypatch, rig, CARDS)
        self.host.write("proc/800/cmdline", b"/usr/bin/python3\0/usr/bin/cyborg-agent\0")
        (self.host.root / "proc/800/root").symlink_to(self.host.root)
        logins = {"login": keystone.login_lines(NOVAS_USER), "service_login": keystone.login_lines(SERVICE_USER)}
        self.nova_conf = NOVA_CONF.format(region=REGION, **logins)
        self.configure_controllers(self.nova_conf)
        self.restart_compute()

    def entry(self, user):
        return {**self.keystone.cloud(user), "region_name": REGION}

    def _begin(self):
        self.nova.begin(self.placement.url, self._libvirt, self.keystone.token())
        return self.entry("admin"), self.entry(GATE)

    def _services_placement(self):
        return connect(json.loads(paths.CREDENTIAL.read_text()))

    def _restart(self, unit):
        self.run_agent() if unit == "cyborg-agent" else super()._restart(unit)

    def run_agent(self, without=(), directory=None):
        lines = [
            f"{each.address} {CLASS_NAMES[each.pci_class]} [{each.pci_class}]: "
            f"{'Xilinx' if each.vendor_id == '10ee' else 'Some'} Corporation Device [{each.vendor_id}:{each.device_id}]"
            for each in sysfs.all_functions()
            if each.address not in without
        ]
        # Cyborg names providers after the short name, which is not the compute node's.
        self.cyborg.run_agent("gpu01", directory or self.host.root / "etc/cyborg", "\n".join(lines))

    def call(self, module, check_mode=False, **options):
        return call(module, check_mode, **{"cloud": self.settings, **options})

    def cyborgs(self):
        return {each["address"]: each for each in self.tree()["other_providers"]}

    def delete(self, *servers):
        for server in servers:
            self.nova.delete(server)
            self.nova.await_deletion(server)

    def boot(self, flavor, **options):
        (found,) = [each for each in self.nova.call("GET", "/flavors")["flavors"] if each["name"] == flavor]
        return self.nova.boot(found["id"], **options)

    def is_refused(self, flavor):
        """By the scheduler."""
        server = self.boot(flavor)
        self.delete(server)
        return server["status"] == "ERROR" and "No valid host" in server["fault"]["message"]

    def requests(self, **options):
        return self.call("accelerator_request_info", **options)["requests"]

    def limits(self):
        """All that Keystone has, by resource and project."""
        registered = self.keystone.call("GET", "/registered_limits")["registered_limits"]
        own = self.keystone.call("GET", "/limits")["limits"]
        return {
            **{(each["resource_name"], None): each["default_limit"] for each in registered},
            **{(each["resource_name"], each["project_id"]): each["resource_limit"] for each in own},
        }

    def offer_devices(self):
        """Once."""
        if self.moments:
            return

        def watch(task, options):
            if task == "systemd_service" and options["name"] == "cyborg-agent":
                self.moments["guarded before Cyborg hears"] = paths.HOOK.exists() and sorted(paths.managed_addresses())
            if task == "scrub" and options.get("wait", True):
                self.moments["before the first scrub"] = [each["state"] for each in self.cyborgs().values()]

        self.before_task = watch
        self.succeed("register", "protect", "controllers")
        self.before_task = lambda *_: None
        for flavor in FLAVORS:
            self.call("accelerator_flavor", **flavor)

    def tidy(self):
        self.delete(*self.nova.call("GET", "/servers?all_tenants=1")["servers"])
        self.nova.ask("act_for", self.projects["research"])
        self.call(
            "accelerator_request", state="absent", requests=self.requests(), service_cloud=self.entry(SERVICE_USER)
        )
        self.look()
        self.refusals.clear()


@contextmanager
def run_whole_cloud(directory, keystone, nova, collection):
    """Its GPUs are declared for Nova, and its FPGAs for Cyborg."""
    keystone.call("POST", "/regions", {"region": {"id": REGION}})
    keystone.add_user(NOVAS_USER, "admin")
    keystone.add_user(SERVICE_USER, "service")
    with (
        keystone.run_placement(directory) as placement,
        run_cyborg(directory, keystone, placement.url, f"{nova.url}/v2.1") as cyborg,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        for kind, url in {"placement": placement.url, "compute": nova.url, "accelerator": cyborg.url}.items():
            keystone.publish(kind, url, REGION)
        cloud = WholeCloud(directory, monkeypatch, (nova, placement, collection), keystone, cyborg)
        cloud.variables["accel_devices"] = [H100, *({**each, "owner": "cyborg"} for each in FPGAS)]
        cloud.variables["accel_flavors"] = FLAVORS
        cloud.projects = {name: keystone.add_project(name) for name in ("research", "rendering")}
        nova.ask("act_for", cloud.projects["research"])
        yield cloud
    # Other tests share this Keystone, and some of their logins name no region.
    for endpoint in keystone.call("GET", f"/endpoints?region_id={REGION}")["endpoints"]:
        keystone.call("DELETE", f"/endpoints/{endpoint['id']}")
