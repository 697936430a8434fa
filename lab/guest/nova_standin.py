#!/usr/bin/python3
"""Not Nova: a stand-in that does to Placement and libvirt what nova-compute 34 does, in the same order.

It runs in the guest, on the standard library alone. The lab and the tests also import its Placement half.
"""

import argparse
import json
import subprocess
import sys
import urllib.parse
import urllib.request
import uuid
from pathlib import Path
from typing import Any

CONFIG = Path("/etc/nova/nova.conf.d/acme-accel.conf")
PROVIDER_CONFIGS = Path("/etc/nova/provider_config")
HOME = Path("/var/lib/libvirt/boot")
SECRET_PLACEHOLDER = b"<tenant  secret>"
DOMAIN = """\
<domain type='qemu'>
  <name>{name}</name><uuid>{uuid}</uuid><memory unit='MiB'>32</memory>
  <os><type arch='x86_64' machine='pc'>hvm</type><loader type='rom'>{home}/{name}.rom</loader></os>
  <features><acpi/></features>
  <devices>
    <controller type='usb' model='none'/><memballoon model='none'/>
    <serial type='file'><source path='/var/log/libvirt/qemu/{name}.serial'/></serial>
    <hostdev mode='subsystem' type='pci' managed='{managed}'>
      <source><address domain='0x{0}' bus='0x{1}' slot='0x{2}' function='0x{3}'/></source>
      <rom bar='off'/><address type='pci' bus='0' slot='5'/>
    </hostdev>
  </devices>
</domain>
"""


class Placement:
    def __init__(self, url: str) -> None:
        self.url = url

    def call(self, method: str, path: str, body: Any = None) -> Any:
        headers = {
            "X-Auth-Token": "admin",
            "OpenStack-API-Version": "placement 1.37",
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            return json.loads(response.read() or "null")

    def find(self, name: str) -> str | None:
        found = self.call("GET", "/resource_providers?" + urllib.parse.urlencode({"name": name}))
        return next((provider["uuid"] for provider in found["resource_providers"]), None)

    def ensure(self, name: str, parent: str | None = None) -> str:
        body = {"name": name, "parent_provider_uuid": parent}
        return self.find(name) or self.call("POST", "/resource_providers", body)["uuid"]

    def get(self, provider: str, part: str) -> Any:
        return self.call("GET", f"/resource_providers/{provider}/{part}")[part]

    def put(self, provider: str, part: str, value: Any) -> None:
        generation = self.call("GET", f"/resource_providers/{provider}")["generation"]
        body = {part: value, "resource_provider_generation": generation}
        self.call("PUT", f"/resource_providers/{provider}/{part}", body)

    def set_reserved(self, provider: str, reserved: int) -> None:
        inventories = self.get(provider, "inventories")
        self.put(provider, "inventories", {name: {**old, "reserved": reserved} for name, old in inventories.items()})

    def adopt(
        self, hypervisor: str, spec: dict[str, str], total: int = 1, additional: dict[str, list[str]] | None = None
    ) -> str:
        """Report one device. An inventory that differs from Nova's own is replaced, which opens it.

        `additional` has the provider configurations' traits, by UUID or name.
        """
        name = f"{hypervisor}_{spec['address'].upper()}"
        provider = self.ensure(name, self.ensure(hypervisor))
        entries = [added for key, added in (additional or {}).items() if key in (provider, name)]
        if len(entries) > 1:
            sys.exit("The same provider is specified using both name and uuid.")
        resource_class = spec["resource_class"]
        traits = [*filter(None, spec.get("traits", "").split(",")), "COMPUTE_MANAGED_PCI_DEVICE", "OWNER_NOVA"]
        traits += [trait for added in entries for trait in added if trait not in traits]
        if spec.get("one_time_use") == "true":
            traits.append("HW_PCI_ONE_TIME_USE")
        for kind, name in [("resource_classes", resource_class), *(("traits", trait) for trait in traits)]:
            if name.startswith("CUSTOM_"):
                self.call("PUT", f"/{kind}/{name}")
        inventories = self.get(provider, "inventories")
        if {name: (old["total"], old["max_unit"]) for name, old in inventories.items()} != {
            resource_class: (total, total)
        }:
            self.put(provider, "inventories", {resource_class: {"total": total, "max_unit": total}})
        self.put(provider, "traits", traits)
        return provider

    def candidates(self, resource_class: str, traits: str = "") -> list[str]:
        """The providers that the scheduler could give to a new server."""
        required = f"&required1={traits}" if traits else ""
        found = self.call("GET", f"/allocation_candidates?resources1={resource_class}:1{required}")
        return [request["mappings"]["1"][0] for request in found["allocation_requests"]]

    def claim(self, provider: str, consumer: str) -> None:
        """The scheduler allocates, and then the compute node reserves a one-time-use device."""
        (resource_class,) = self.get(provider, "inventories")
        allocations = {provider: {"resources": {resource_class: 1}}}
        owner = {"project_id": consumer, "user_id": consumer, "consumer_generation": None}
        self.call("PUT", f"/allocations/{consumer}", {"allocations": allocations, **owner})
        if "HW_PCI_ONE_TIME_USE" in self.get(provider, "traits"):
            self.set_reserved(provider, 1)

    def release(self, consumer: str) -> None:
        self.call("DELETE", f"/allocations/{consumer}")


def instance_uuid(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{name}.tenants.example.org"))


def settings(option: str) -> list[dict[str, str]]:
    lines = [line.partition("=") for line in CONFIG.read_text().splitlines()] if CONFIG.exists() else []
    return [json.loads(value) for key, _, value in lines if key.strip() == option]


def additional_traits(directory: Path = PROVIDER_CONFIGS) -> dict[str, list[str]]:
    """The guest has no YAML parser, so only files in its JSON form can be read."""
    found: dict[str, list[str]] = {}
    for path in sorted(directory.glob("[!.]*.yaml")):
        document = json.loads(path.read_text())
        if not path.stat().st_mode & 0o004 or not document["meta"]["schema_version"].startswith("1."):
            sys.exit(f"Nova's own user could not load {path}.")
        for provider in document.get("providers", []):
            (key,), traits = provider["identification"].values(), provider.get("traits", {}).get("additional", [])
            if not all(trait.startswith("CUSTOM_") for trait in traits):
                sys.exit("Invalid traits, only custom traits are allowed.")
            if traits and found.setdefault(key, traits) is not traits:
                sys.exit(f"Provider {key} has multiple definitions.")
    return found


def virsh(*arguments: str) -> None:
    if subprocess.run(["virsh", "--quiet", *arguments]).returncode:
        sys.exit(1)


def write_domain(name: str, address: str, secret: str) -> str:
    rom = (HOME / "tenant.bin").read_bytes()
    (HOME / f"{name}.rom").write_bytes(rom.replace(SECRET_PLACEHOLDER, secret.encode().ljust(16, b"\0")[:16]))
    parts = address.replace(".", ":").split(":")
    managed = next((spec.get("managed") for spec in settings("device_spec") if spec["address"] == address), None)
    xml = DOMAIN.format(*parts, name=name, uuid=instance_uuid(name), home=HOME, managed=managed or "yes")
    (HOME / f"{name}.xml").write_text(xml)
    return str(HOME / f"{name}.xml")


def boot(placement: Placement, name: str, alias_name: str, wanted: str | None, secret: str) -> None:
    alias = next((alias for alias in settings("alias") if alias["name"] == alias_name), None)
    if alias is None:
        sys.exit(f"PCI alias {alias_name} is not defined.")
    offered = {
        placement.call("GET", f"/resource_providers/{provider}")["name"].rsplit("_", 1)[1].lower(): provider
        for provider in placement.candidates(alias["resource_class"], alias["traits"])
    }
    address = wanted or min(offered, default="")
    if address not in offered:
        sys.exit("No valid host was found.")
    placement.claim(offered[address], instance_uuid(name))
    virsh(f"define {write_domain(name, address, secret)}; start {name}")


def report_devices(placement: Placement, hypervisor: str) -> None:
    """Virtual functions are one pool, on a provider named after their parent."""
    additional = additional_traits()
    pools: dict[str, list[dict[str, str]]] = {}
    for spec in settings("device_spec"):
        parent = Path("/sys/bus/pci/devices", spec["address"], "physfn")
        if parent.exists() and "one_time_use" in spec:
            sys.exit("one_time_use is not supported for a virtual function.")
        pools.setdefault(parent.resolve().name if parent.exists() else spec["address"], []).append(spec)
    for address, specs in pools.items():
        placement.adopt(hypervisor, {**specs[0], "address": address}, len(specs), additional)
    managed = f"/resource_providers?in_tree={placement.find(hypervisor)}&required=COMPUTE_MANAGED_PCI_DEVICE"
    for provider in placement.call("GET", managed)["resource_providers"]:
        if provider["name"].rpartition("_")[2].lower() not in pools:
            placement.call("DELETE", f"/resource_providers/{provider['uuid']}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="nova", description=__doc__)
    actions = ["boot", "hard-reboot", "delete", "destroy", "deallocate", "force", "start-compute"]
    parser.add_argument("action", choices=actions, help="delete is destroy, then deallocate; force skips Placement")
    parser.add_argument("name", nargs="?", default="tenant")
    parser.add_argument("--alias", default="memory")
    parser.add_argument("--address", help="take this device, not the first on offer")
    parser.add_argument("--secret", default="", help="up to 16 bytes for the tenant to write to the device")
    args = parser.parse_args()
    placement = Placement(Path("/etc/nova/placement-url").read_text().strip())

    if args.action == "start-compute":
        hypervisor = Path("/etc/hostname").read_text().strip()
        placement.ensure(hypervisor)
        report_devices(placement, hypervisor)
    if args.action == "boot":
        boot(placement, args.name, args.alias, args.address, args.secret)
    if args.action == "force":
        virsh("create", write_domain(args.name, args.address, args.secret))
    if args.action in ("hard-reboot", "delete", "destroy"):
        # Either may have nothing to do: the domain may be stopped, or never have been defined.
        subprocess.run(["virsh", f"destroy {args.name}; undefine {args.name}"], capture_output=True)
    if args.action == "hard-reboot":
        virsh(f"define {HOME}/{args.name}.xml; start {args.name}")
    if args.action in ("delete", "deallocate"):
        placement.release(instance_uuid(args.name))


if __name__ == "__main__":
    main()
