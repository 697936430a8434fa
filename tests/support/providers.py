"""Devices and providers for tests against Placement, and a way to come between a module and its calls."""

import uuid

from ansible_collections.acme.accel.plugins.module_utils.cloud.placement import Placement

A, B, VF = "0000:3b:00.0", "0000:5e:00.0", "0000:3b:00.4"


def device(address, *guests, parts=(), **more):
    parts = [{"address": part, "mdev": None} for part in parts]
    return {"address": address, "resource_class": "PGPU", "guests": list(guests), "parts": parts, **more}


def foreign(placement, hypervisor, name, mark):
    """Another service's provider, marked by a trait or by the UUID that Cyborg would give it."""
    made = str(uuid.uuid3(uuid.NAMESPACE_DNS, name) if mark == "cyborg" else uuid.uuid4())
    body = {"name": name, "uuid": made, "parent_provider_uuid": placement.find(hypervisor)}
    placement.call("POST", "/resource_providers", body)
    placement.put(made, "inventories", {"PGPU": {"total": 1}})
    placement.put(made, "traits", [mark] if mark and mark.isupper() else [])
    return made


def snapshot(placement, hypervisor=None):
    query = f"?in_tree={placement.find(hypervisor)}" if hypervisor else ""
    found = {}
    for each in placement.call("GET", f"/resource_providers{query}")["resource_providers"]:
        found[each["uuid"]] = {
            **{part: placement.get(each["uuid"], part) for part in ("inventories", "allocations")},
            **{part: sorted(placement.get(each["uuid"], part)) for part in ("traits", "aggregates")},
        }
    return found


def intercept(monkeypatch, before):
    """`before(method, path, body)` runs ahead of each call that the collection makes to Placement."""
    real = Placement.call

    def call(self, method, path, body=None):
        before(method, path, body)
        return real(self, method, path, body)

    monkeypatch.setattr(Placement, "call", call)
