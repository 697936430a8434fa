"""Accelerator requests in real Cyborg, which checks real tokens and tells real Nova of each bind."""

import json
import re
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from ansible_collections.acme.accel.plugins.module_utils.cloud import arq_binding
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.playbooks import ansible_environment
from tests.support.cloud import HOST, INTEL, XILINX
from tests.support.whole_cloud import SERVICE_USER

pytestmark = pytest.mark.xdist_group("nova")

GUEST, OTHER_GUEST = (str(uuid.UUID(int=number, version=4)) for number in (1, 2))
BOTH = {"state": "bound", "hypervisor": HOST, "providers": [INTEL, XILINX], "instance": GUEST}


@pytest.fixture(scope="module")
def ask(site):
    group = {"resources:CUSTOM_PCI": 1}
    site.call("device_profile", name="pair", groups=[group, {**group, "trait:CUSTOM_PCI_INTEL": "forbidden"}])
    site.call("device_profile", name="single", groups=[group])
    service = {"service_cloud": site.entry(SERVICE_USER)}
    return lambda check_mode=False, **options: site.call("accelerator_request", check_mode, **{**service, **options})


def states(requests):
    return sorted((each["state"], each["instance"]) for each in requests)


def take_the_xilinx(ask):
    """Behind Placement's back, so that only Cyborg knows."""
    ask(**{**BOTH, "providers": [XILINX], "instance": OTHER_GUEST}, profile="single")


def test_requests_are_created_bound_unbound_and_deleted_and_each_step_can_be_repeated(cloud, ask):
    def thrice(**options):
        before = cloud.requests()
        assert (ask(True, **options)["changed"], cloud.requests()) == (True, before)
        first, second = ask(**options), ask(**options)
        assert (first["changed"], second["changed"], second["requests"]) == (True, False, first["requests"])
        return first

    cloud.nova.flavor("plain", {})
    guest = cloud.nova.boot("plain")["id"]
    made = thrice(profile="pair")["requests"]
    assert states(made) == [("Initial", None)] * 2
    bound = thrice(**{**BOTH, "providers": ["86:00.0", f"gpu01_{XILINX}"], "instance": guest.upper()}, requests=made)
    handles = [(each["attach_handle"]["type"], each["attach_handle"]["address"]) for each in bound["requests"]]
    assert (handles, bound["warnings"]) == ([("PCI", INTEL), ("PCI", XILINX)], [])
    assert [len(cloud.requests(**by)) for by in ({"instance": guest}, {"hypervisor": "gpu01"}, {"profile": "x"})] == [
        2,
        2,
        0,
    ]
    assert states(thrice(state="unbound", requests=made)["requests"]) == [("Unbound", None)] * 2
    assert (thrice(state="absent", requests=[each["uuid"] for each in made])["requests"], cloud.requests()) == ([], [])


def test_a_bind_counts_as_it_reads_back_even_if_nova_does_not_know_the_instance(cloud, ask):
    first, second = (ask(**BOTH, profile="pair") for _ in range(2))
    assert (states(first["requests"]), second["changed"]) == ([("Bound", GUEST)] * 2, False)
    assert ("404" in first["warnings"][0], "Traceback" in first["warnings"][0]) == (True, False)
    with pytest.raises(AccelError, match="has other requests already"):
        ask(**{**BOTH, "providers": [XILINX]}, profile="single")
    assert (ask(state="absent", instance=GUEST)["changed"], cloud.requests()) == (True, [])


@pytest.mark.parametrize("made_first", [False, True])
def test_a_batch_whose_second_device_is_taken_leaves_nothing_half_bound(cloud, ask, made_first):
    take_the_xilinx(ask)
    batch = {"requests": ask(profile="pair")["requests"]} if made_first else {"profile": "pair"}
    with pytest.raises(AccelError, match="the batch was taken back, with its requests at Bound, BindFailed"):
        ask(**BOTH, **batch)
    assert states(cloud.requests(profile="pair")) == [("Unbound", None)] * 2 * made_first
    assert states(cloud.requests(profile="single")) == [("Bound", OTHER_GUEST)]
    ask(state="absent", instance=OTHER_GUEST)
    assert states(ask(**BOTH, **batch)["requests"]) == [("Bound", GUEST)] * 2


def test_a_run_that_died_before_it_could_take_its_batch_back_is_made_up_for(cloud, ask, monkeypatch):
    take_the_xilinx(ask)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(arq_binding, "_roll_back", lambda *_: 1 / 0)
        ask(**BOTH, profile="pair")
    assert states(cloud.requests(instance=GUEST)) == [("BindFailed", GUEST), ("Bound", GUEST)]
    ask(state="absent", instance=OTHER_GUEST)
    ask(**BOTH, profile="pair")
    assert states(cloud.requests()) == [("Bound", GUEST)] * 2


@pytest.mark.parametrize(("user", "why"), [(None, "none was given"), ("admin", "")])
def test_without_a_service_token_the_error_says_so_and_nothing_is_left(cloud, ask, user, why):
    with pytest.raises(AccelError, match=rf"service token.*{why}.*`service_cloud` a login that has the role service"):
        ask(**BOTH, profile="pair", service_cloud=user and cloud.entry(user))
    assert cloud.requests() == []


def test_a_guests_request_and_device_are_left_to_it_and_a_dirty_device_is_not_bound(cloud, ask):
    guest = cloud.boot("xilinx")
    for state in ("unbound", "absent"):
        with pytest.raises(AccelError, match=f"is that of guest {guest['id']}"):
            ask(state=state, instance=guest["id"])
    with pytest.raises(AccelError, match=f"is bound to {guest['id']}"):
        ask(**{**BOTH, "providers": [INTEL]}, requests=cloud.requests())
    assert states(cloud.requests()) == [("Bound", guest["id"])]
    cloud.look()
    cloud.delete(guest)
    with pytest.raises(AccelError, match="is closed and may be dirty"):
        ask(**BOTH, profile="pair")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"providers": [XILINX, INTEL]}, "does not meet the profile's trait:CUSTOM_PCI_INTEL"),
        ({"providers": [INTEL, "0000:3b:00.0"]}, "Cyborg has no provider 0000:3b:00.0 on this host"),
        ({"providers": [INTEL] * 3}, "the profile has 2 groups"),
        ({"profile": "pear"}, "Cyborg has no profile pear"),
        ({"instance": "my-guest"}, "instance is not a UUID"),
        ({"hypervisor": None}, "a bind needs `hypervisor`"),
        ({"requests": [GUEST]}, "takes just one of: profile, requests"),
        ({"requests": [GUEST], "profile": None}, f"Cyborg has no request {GUEST}"),
    ],
)
def test_a_bind_that_cannot_be_right_makes_no_request(site, ask, options, message):
    with pytest.raises(AccelError, match=re.escape(message)):
        ask(**{**BOTH, "profile": "pair", **options})
    assert site.requests() == []


def test_the_modules_run_under_ansible_itself_and_show_no_password(cloud, ask, tmp_path):
    logins = {"cloud": cloud.settings, "service_cloud": cloud.entry(SERVICE_USER)}
    tasks = [
        {"acme.accel.accelerator_request": {**logins, **BOTH, "profile": "pair"}, "register": "batch"},
        {"acme.accel.accelerator_request": {**logins, "state": "absent", "requests": "{{ batch.requests }}"}},
        {"acme.accel.accelerator_quota": {"resource_class": "PGPU", "default": 1, "verify": False}, "check_mode": True},
        {"acme.accel.accelerator_flavor": {"name": "gpu", "devices": "h100"}},
    ]
    defaults = {"group/acme.accel.cloud": {"cloud": cloud.settings}}
    play = tmp_path / "play.yml"
    play.write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}])
    )
    command = [Path(sys.executable).with_name("ansible-playbook"), "-vvvv", "--diff", play]
    run = subprocess.run(command, env=ansible_environment(tmp_path), input="", capture_output=True, text=True)
    assert (run.returncode, "changed=3" in run.stdout, cloud.requests()) == (0, True, [])
    assert [user for user, password in cloud.keystone.passwords.items() if password in run.stdout + run.stderr] == []


def test_the_audit_reports_leaked_requests_and_each_projects_use_of_its_quota(cloud, ask):
    cloud.boot("xilinx")
    cloud.look()
    ask(profile="single")
    ask(**{**BOTH, "providers": [INTEL]}, profile="single")
    quota = {"resource_class": "CUSTOM_PCI", "default": 3, "projects": {"rendering": 0}, "verify": False}
    cloud.call("accelerator_quota", **quota)
    run = cloud.play("audit")
    cloud.call("accelerator_quota", resource_class="CUSTOM_PCI", state="absent")
    report = json.loads((cloud.directory / "accel-audit.json").read_text())
    found = [(each["kind"], each["server"], each["address"]) for each in report["findings"]]
    assert found == [("leaked_request", "(cloud)", None), ("leaked_request", "gpu01", INTEL)]
    assert (run.status, "belongs to no guest" in " ".join(run.output.split())) == (2, True)
    assert report["capacity"]["CUSTOM_PCI"] == {"free": 1, "assigned": 1}
    (use,) = report["quotas"]
    assert [(each["name"], each["limit"], each["usage"], each["headroom"]) for each in use["projects"]] == [
        ("rendering", 0, 0, 0),
        ("research", 3, 1, 2),
    ]
