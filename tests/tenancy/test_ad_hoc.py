"""Each cloud module with `ansible -m` and `key=value`, in which every value is text, on both paths."""

import json

import pytest

from lab.placement import GATE
from tests.support.cloud import GPU, HOST
from tests.support.programs import ACTION_GROUPS, ad_hoc, another_python

pytestmark = pytest.mark.xdist_group("nova")

DEVICE = f"'address={GPU} resource_class=PGPU guests='"
# The arguments, and what the result must show. Those that would change the shared cloud run in check mode.
CALLS = {
    "accelerator_flavor": ("name=gpu devices=h100 vcpus=1 ram=512 disk=1", {"changed": False}),
    "accelerator_quota": ("resource_class=PGPU default=1 projects=research=2 verify=no", {"changed": True}),
    "accelerator_quota_info": ("", {"changed": False}),
    "accelerator_request": ("state=absent instance=8d2c6a0e-55b1-4c57-a1a4-7c0f4f6d2b19", {"changed": False}),
    "accelerator_request_info": ("leaks=yes", {"requests": []}),
    "device_profile": ("name=typed groups=resources:CUSTOM_PCI=1", {"changed": True}),
    "device_providers": (f"hypervisor={HOST} devices={DEVICE} state=closed", {"changed": True}),
    "placement_info": (f"hypervisor={HOST}", {"hypervisor": HOST}),
    "placement_reshape": (f"hypervisor={HOST} devices={DEVICE} flat_classes=none", {"changed": False}),
    "scrub_credential": (f"hypervisor={HOST} devices={GPU} secret=0123456789abcdef0123456789abcdef", {"changed": True}),
    "scrub_credential_info": ("", {"changed": False}),
    "scrub_record": (
        f"hypervisor={HOST} note=/nonexistent devices='address={GPU} owner=nova provider='",
        {"changed": True},
    ),
    "unified_limits": ("", {"changed": True}),
}


# tests/ironic has Ironic's.
@pytest.mark.parametrize("module", [name for name in ACTION_GROUPS["cloud"] if name != "ironic_gate"])
def test_a_cloud_module(cloud, module, tmp_path, monkeypatch):
    entry = cloud.entry(GATE if module.startswith("scrub_") else "admin")
    (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"production": entry}}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    arguments, expected = CALLS[module]
    command = (tmp_path, module, f"cloud=production {arguments}", "--check", "--diff")
    result = ad_hoc(*command)
    assert {key: result[key] for key in expected} == expected
    assert ad_hoc(*command, "-e", f"ansible_python_interpreter={another_python(tmp_path)}") == result
