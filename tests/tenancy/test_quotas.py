"""Keystone's limits, and whether real Nova enforces them."""

import re

import pytest

from ansible_collections.acme.accel.plugins.module_utils.cloud.identity import Identity
from ansible_collections.acme.accel.plugins.module_utils.cloud.limits import changes
from ansible_collections.acme.accel.plugins.module_utils.cloud.services import Services
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.errors import LabError
from tests.support.cloud import as_kolla_merges
from tests.support.whole_cloud import NOVAS_USER, SERVICE_USER

pytestmark = pytest.mark.xdist_group("nova")

TWO_GPUS = {"resource_class": "PGPU", "default": 0, "projects": {"research": 2}}
DRIVER = "[quota]\ndriver = nova.quota.UnifiedLimitsDriver\n"


def own_driver(cloud, login="auth_section = placement"):
    return f"{DRIVER}[oslo_limit]\n{login}\nendpoint_id = {cloud.endpoint_id}\n"


@pytest.fixture
def old(bare_cloud):
    """Nova with the quotas in its own database, to which it is then taken back."""
    cloud = bare_cloud
    cloud.endpoint_id = cloud.call("unified_limits", True)["endpoint_id"]
    yield cloud
    for path in (cloud.directory / "controller/etc/nova").glob("nova.conf.d/acme-accel-quota.conf*"):
        path.unlink()
    cloud.configure_controllers(cloud.nova_conf)
    for project in cloud.projects.values():
        cloud.nova.call("DELETE", f"/os-quota-sets/{project}")
    for kind in ("limits", "registered_limits"):
        for each in cloud.keystone.call("GET", f"/{kind}")[kind]:
            cloud.keystone.call("DELETE", f"/{kind}/{each['id']}")


@pytest.fixture
def unified(old):
    old.call("unified_limits")
    old.configure_controllers(old.nova_conf + own_driver(old))
    return old


def set_novas(cloud, project, query="", **quotas):
    cloud.nova.call("PUT", f"/os-quota-sets/{cloud.projects[project]}{query}", {"quota_set": quotas})


def novas(cloud):
    return {
        name: cloud.nova.call("GET", f"/os-quota-sets/{each}")["quota_set"] for name, each in cloud.projects.items()
    }


def figures(result):
    return {each["name"]: (each["limit"], each["usage"], each["headroom"]) for each in result["projects"]}


def test_a_third_gpu_is_refused_at_a_limit_of_two_and_the_other_quotas_stay_as_they_were(cloud, old):
    set_novas(cloud, "research", cores=-1, ram=4096)
    set_novas(cloud, "rendering", instances=1)
    before, quotas = novas(cloud), [TWO_GPUS, {"resource_class": "custom_pci", "default": "1"}]
    planned = cloud.succeed("tenancy", flags=["--check", "--diff"], accel_quotas=quotas)
    assert ("class:PGPU for research: 2" in planned.output, cloud.limits()) == (True, {})
    cloud.succeed("tenancy", accel_quotas=quotas)
    assert novas(cloud) == before

    first, second = cloud.boot("gpu"), cloud.boot("gpu")
    assert (first["status"], second["status"], figures(cloud.call("accelerator_quota", **TWO_GPUS))) == (
        "ACTIVE",
        "ACTIVE",
        {"research": (2, 2, 0)},
    )
    with pytest.raises(LabError, match=r"HTTP 403.*class:PGPU is over limit of 2"):
        cloud.boot("gpu")
    cloud.delete(first)
    cloud.look()
    assert [cloud.boot(flavor)["status"] for flavor in ("gpu", "xilinx")] == ["ACTIVE", "ACTIVE"]
    with pytest.raises(LabError, match="class:CUSTOM_PCI is over limit of 1"):
        cloud.boot("xilinx")

    cloud.nova.ask("act_for", cloud.projects["rendering"])
    with pytest.raises(LabError, match="class:PGPU is over limit of 0"):
        cloud.boot("gpu")
    assert cloud.boot("m1.tiny")["status"] == "ACTIVE"
    with pytest.raises(LabError, match="servers is over limit of 1"):
        cloud.boot("m1.tiny")

    # From now on Keystone's are the truth.
    (servers,) = cloud.keystone.call("GET", "/limits?resource_name=servers")["limits"]
    cloud.keystone.call("PATCH", f"/limits/{servers['id']}", {"limit": {"resource_limit": 7}})
    restarts = list(cloud.restarts)
    again = cloud.succeed("tenancy", accel_quotas=quotas)
    assert ("changed: [" in again.output, cloud.restarts, novas(cloud)["rendering"]["instances"]) == (
        False,
        restarts,
        7,
    )


def test_a_controller_that_cannot_read_limits_gets_its_old_driver_back(cloud, old):
    cloud.configure_controllers(cloud.nova_conf + "[oslo_limit]\nauth_section = service_user\n")
    run = cloud.play("tenancy", accel_quotas=[TWO_GPUS])
    assert (run.status, "has its old driver again" in " ".join(run.output.split())) == (2, True)
    assert (cloud.boot("gpu")["status"], ("class:PGPU", None) in cloud.limits()) == ("ACTIVE", False)


def test_with_kolla_the_limits_wait_for_a_reconfigure(site, old, tmp_path):
    run = site.succeed("tenancy", accel_quotas=[TWO_GPUS], accel_kolla_config_dir=str(tmp_path))
    assert ("kolla-ansible reconfigure" in run.output, ("class:PGPU", None) in site.limits()) == (True, False)
    (text,) = {as_kolla_merges(tmp_path / "nova" / name) for name in ("nova-api.conf", "nova-conductor.conf")}
    site.configure_controllers(site.nova_conf + text)
    assert site.call("accelerator_quota", **TWO_GPUS)["changed"]


def test_limits_are_set_changed_and_removed_and_no_other_is_touched(unified):
    def quota(check_mode=False, **options):
        return unified.call("accelerator_quota", check_mode, **{"resource_class": "class:pgpu", **options})

    others = unified.limits()
    assert (quota(True, **TWO_GPUS)["changed"], unified.limits()) == (True, others)
    assert [quota(**TWO_GPUS)["changed"] for _ in range(2)] == [True, False]
    by_id = quota(projects={unified.projects["rendering"]: "Unlimited"})
    assert (by_id["default"], figures(by_id)) == (0, {"rendering": (-1, 0, -1), "research": (2, 0, 2)})
    assert figures(quota(projects={"rendering": 0}))["rendering"] == (0, 0, 0)
    assert figures(quota(default=" 4", projects={"research": "default"})) == {
        "rendering": (0, 0, 0),
        "research": (4, 0, 4),
    }
    assert ([quota(state="absent")["changed"] for _ in range(2)], unified.limits()) == ([True, False], others)
    assert "No device in Placement has the class VGPU" in quota(resource_class="VGPU", default=1)["warnings"][0]


def test_a_change_of_default_that_is_killed_at_any_write_loses_no_projects_limit(old, monkeypatch):
    old.call("accelerator_quota", **TWO_GPUS, verify=False)
    (limit,) = old.keystone.call("GET", "/limits")["limits"]
    old.keystone.call("PATCH", f"/limits/{limit['id']}", {"limit": {"description": "until March"}})
    services, call = Services(old.settings), Identity.call

    def change(default):
        services.limits.write(changes(services.limits.read(), {("class:PGPU", None): default}))

    for writes in range(7):
        allowed = iter(range(writes))

        def dying(api, method, *arguments, allowed=allowed):
            if method != "GET" and next(allowed, None) is None:
                raise SystemExit
            return call(api, method, *arguments)

        with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
            patch.setattr(Identity, "call", dying)
            change(writes + 1)
        services = Services(old.settings)
        change(writes + 1)
        assert old.limits() == {("class:PGPU", None): writes + 1, ("class:PGPU", old.projects["research"]): 2}
    assert [each["description"] for each in old.keystone.call("GET", "/limits")["limits"]] == ["until March"]


def test_a_limit_that_would_not_mean_what_it_says_is_refused(unified):
    domain = unified.keystone.call("POST", "/domains", {"domain": {"name": "other"}})["domain"]["id"]
    for owner in ("default", domain):
        unified.keystone.call("POST", "/projects", {"project": {"name": "twin", "domain_id": owner}})
    before = unified.limits()
    for options, message in [
        ({"resource_class": "PGUP"}, "PGUP: Placement has no such resource class. Did you mean PGPU?"),
        ({"default": None}, "leaves every other project unlimited"),
        ({"projects": {"reserch": 1}}, "there is no project reserch. Did you mean research?"),
        ({"projects": {"twin": 1}}, "several domains have a project twin"),
        ({"projects": {"research": 1, unified.projects["research"]: 2}}, "project research is given twice"),
    ]:
        with pytest.raises(AccelError, match=re.escape(message)):
            unified.call("accelerator_quota", **{**TWO_GPUS, **options})
    assert unified.limits() == before


@pytest.mark.parametrize("driver", ["DbQuotaDriver", "NoopQuotaDriver"])
def test_a_nova_that_ignores_keystone_is_found_out_although_the_numbers_agree(old, driver):
    old.configure_controllers(f"{old.nova_conf}[quota]\ndriver = nova.quota.{driver}\n")
    old.call("unified_limits")
    assert old.limits()["servers", None] == novas(old)["research"]["instances"]
    for check_mode in (True, False):
        with pytest.raises(AccelError, match="would not be enforced"):
            old.call("accelerator_quota", check_mode, **TWO_GPUS)
    assert ("class:PGPU", None) not in old.limits()


def test_a_nova_whose_login_sees_no_projects_limits_is_found_out(old):
    set_novas(old, "rendering", instances=1)
    old.call("unified_limits")
    # It may look the endpoint up, but Keystone shows it only its own project's limits.
    old.keystone.add_user("narrow", "endpoint_reader")
    old.configure_controllers(old.nova_conf + own_driver(old, old.keystone.login_lines("narrow")))
    with pytest.raises(AccelError, match="does not see the projects' own limits"):
        old.call("accelerator_quota", **TWO_GPUS)


@pytest.mark.parametrize(("module", "options"), [("accelerator_quota", TWO_GPUS), ("unified_limits", {})])
def test_a_nova_before_34_is_refused(unified, module, options):
    unified.nova.ask("set_newest_version", "2.103")
    try:
        with pytest.raises(AccelError, match="Nova is older than 34"):
            unified.call(module, **options)
    finally:
        unified.nova.ask("set_newest_version", "2.104")


def test_quotas_that_unified_limits_cannot_hold_stop_the_change(old):
    user = old.keystone.id_of("user", NOVAS_USER)
    old.keystone.call(
        "PUT", f"/projects/{old.projects['research']}/users/{user}/roles/{old.keystone.id_of('role', 'member')}"
    )
    set_novas(old, "research", f"?user_id={user}", cores=2)
    set_novas(old, "rendering", server_groups=50)
    with pytest.raises(AccelError, match="no place for these quotas") as refusal:
        old.call("unified_limits")
    losses = ["server_groups of project rendering", f"cores of user {user} in project research"]
    assert (refusal.value.details["losses"], old.limits()) == (losses, {})


def test_a_controller_that_is_added_later_does_not_bring_stale_quotas_back(unified):
    assert [unified.call("unified_limits")["changed"] for _ in range(2)] == [True, False]
    before = unified.limits()
    unified.configure_controllers(unified.nova_conf)
    set_novas(unified, "research", cores=1)
    assert (unified.call("unified_limits")["in_force"], unified.limits()) == (True, before)


def test_the_copy_follows_nova_until_the_change_and_wants_a_login_that_can_read_it(old):
    with pytest.raises(AccelError, match=f"Nova logs in as {SERVICE_USER}, which needs the role admin"):
        old.call("unified_limits", login={"user": SERVICE_USER, "project": "admin"})
    research = old.projects["research"]
    set_novas(old, "research", cores=64)
    old.call("unified_limits", login={"user": NOVAS_USER, "project": "admin"})
    assert [old.limits()[f"class:{name}", research] for name in ("VCPU", "PCPU")] == [64, 64]
    old.nova.call("DELETE", f"/os-quota-sets/{research}")
    old.call("accelerator_quota", **TWO_GPUS, verify=False)
    first, second = (old.call("unified_limits") for _ in range(2))
    assert (first["changed"], second["changed"], ("class:VCPU", research) in old.limits()) == (True, False, False)
    assert first["warnings"] == ["Keystone has a limit on class:PGPU, which Nova will now begin to enforce."]
