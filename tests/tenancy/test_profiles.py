import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError

pytestmark = pytest.mark.xdist_group("nova")

ONE, TWO = ([{"resources:PGPU": 1, "trait:CUSTOM_A": "required"}] * count for count in (1, 2))


@pytest.fixture
def profile(bare_cloud):
    def call(check_mode=False, **options):
        return bare_cloud.call("device_profile", check_mode, name="tried", **options)

    yield call
    bare_cloud.call("accelerator_request", state="absent", profile="tried")
    call(state="absent")


def test_a_profile_is_made_kept_replaced_and_removed(profile):
    assert (profile(True, groups=ONE)["changed"], profile(state="absent")["changed"]) == (True, False)
    made = profile(groups=ONE, description="one")["profile"]
    as_typed = profile(groups=[{"trait: custom_a": "required", "resources:pgpu": " 1"}])
    assert (as_typed["changed"], as_typed["profile"]) == (False, made)
    assert (len(profile(True, groups=TWO)["diff"]["after"]["groups"]), profile(groups=ONE)["changed"]) == (2, False)
    replaced = profile(groups=TWO)["profile"]
    assert (replaced["uuid"] != made["uuid"], replaced["description"], len(replaced["groups"])) == (True, "one", 2)
    assert [profile(state="absent")["changed"] for _ in range(2)] == [True, False]


@pytest.mark.parametrize("change", [{"groups": TWO}, {"state": "absent"}])
def test_a_profile_that_a_request_uses_is_left_as_it_is(bare_cloud, profile, change):
    made = profile(groups=ONE)["profile"]
    (request,) = bare_cloud.call("accelerator_request", profile="tried")["requests"]
    with pytest.raises(AccelError, match=f"tried: it cannot be changed or removed .* {request['uuid']}"):
        profile(**change)
    assert profile(groups=ONE)["profile"] == made


@pytest.mark.parametrize(
    "groups",
    [
        [],
        [{"trait:CUSTOM_A": "required"}],
        [{"resources:VCPU": 1}],
        [{"resources:PGPU": 0}],
        [{"resources:PGPU": 65}],
        [{"resources:PGPU": 1, "trait:OWNER_CYBORG": "required"}],
        [{"resources:PGPU": 1, "trait:CUSTOM_A": True}],
        [{"resource:PGPU": 1}],
    ],
)
def test_a_replacement_that_cannot_be_made_costs_nothing(profile, groups):
    made = profile(groups=ONE)["profile"]
    with pytest.raises(AccelError):
        profile(groups=groups)
    assert profile(groups=ONE)["profile"] == made
