"""The findings that come from Cyborg and from Keystone's limits, which know nothing of the inventory's servers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils.cloud.findings import Finding, finding
from .device import Record

# In place of a server's name.
WHOLE_CLOUD = "(cloud)"


def findings(servers: Sequence[Record], requests: Record, quotas: Record) -> Iterator[Finding]:
    for title, result in (("The accelerator requests", requests), ("The quotas", quotas)):
        if result.get("failed"):
            message = f"{title} cannot be read: {result.get('msg', '').strip()}"
            yield {"server": WHOLE_CLOUD, **finding("not_audited", None, message, "Put that right, and audit again.")}
    names = {server["hypervisor"]: server["name"] for server in servers if server["hypervisor"]}
    for request in (each for each in requests.get("requests", []) if each["leak"]):
        place = f" on {request['hypervisor']}" if request["hypervisor"] else ""
        yield {
            "server": names.get(request["hypervisor"], WHOLE_CLOUD),
            **finding(
                "leaked_request",
                (request["attach_handle"] or {}).get("address"),
                f"Request {request['uuid']} of profile {request['profile']} is {request['state']}{place}, "
                f"but {request['leak']}.",
                "Unless a guest is being built, delete it with acme.accel.accelerator_request.",
            ),
        }
