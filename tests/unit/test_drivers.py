"""Which of a module's drivers gets a device."""

from pathlib import Path

import pytest

from ansible_collections.acme.accel.plugins.module_utils._host.pci import drivers, loan
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import CARD


@pytest.fixture(autouse=True, params=[False, True], ids=["listed forwards", "listed backwards"])
def kernel(host, monkeypatch, request):
    """sysfs lists a directory by a hash of each name."""
    host.probe_as_the_kernel_does(monkeypatch)
    glob = Path.glob
    monkeypatch.setattr(Path, "glob", lambda *arguments: iter(sorted(glob(*arguments), reverse=request.param)))


def driver_on_loan(module):
    with loan.lent_to(Function(CARD), module):
        driver = Function(CARD).driver
    assert Function(CARD).on_vfio
    return driver


@pytest.mark.parametrize(
    ("ids", "pci_class", "driver"), [("10de:2330", "0302", "nvidia"), ("10de:22a3", "0680", "nvidia-nvswitch")]
)
def test_nvidias_module_has_one_driver_for_gpus_and_one_for_switches(host, ids, pci_class, driver):
    host.add(CARD, ids, pci_class)
    assert driver_on_loan("nvidia") == driver


@pytest.mark.parametrize("module", ["two_kinds", "two-kinds"])
def test_of_drivers_that_are_not_named_like_their_module_none_is_forced_on_a_device(host, monkeypatch, module):
    host.add(CARD, pci_class="1200")
    host.load_module("two_kinds", {"first": ["0200"], "second": ["1200"], "third": ["0108"]})
    reprobe, forced = drivers._reprobe, set()
    monkeypatch.setattr(drivers, "_reprobe", lambda function, name: (forced.add(name), reprobe(function, name)))
    assert driver_on_loan(module) == "second"
    assert forced.isdisjoint(host.classes_of)


def test_a_device_that_no_driver_of_the_module_takes_goes_back_to_vfio(host):
    host.add(CARD, pci_class="1200")
    with pytest.raises(AccelError, match="nvidia did not take it"):
        driver_on_loan("nvidia")
    assert Function(CARD).on_vfio
