import pytest


@pytest.fixture(scope="package")
def bare_cloud(tmp_path_factory, keystone, real_nova, forwarding_collection):
    # Not at the top: pytest may load this file before Ansible's loader has been set up.
    from tests.support.whole_cloud import run_whole_cloud

    with run_whole_cloud(tmp_path_factory.mktemp("cloud"), keystone, real_nova, forwarding_collection) as cloud:
        yield cloud


@pytest.fixture(scope="package")
def site(bare_cloud):
    bare_cloud.offer_devices()
    return bare_cloud


@pytest.fixture
def cloud(site):
    yield site
    site.tidy()
    assert {*site.states().values(), *(each["state"] for each in site.cyborgs().values())} == {"open"}
