"""Whatever happens to a host, in whatever order: promises 3 and 4 hold, and a healthy device opens in the end."""

import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ansible_collections.acme.accel.plugins.module_utils._agent import hook
from ansible_collections.acme.accel.plugins.module_utils._agent.states import DRIVES_GRACE
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import CARD, domain_xml
from tests.support.ledger_world import AUDIO, STRANGER, Crash, World

BUILDING, RUNNING, STOPPED, UNDEFINED, SUSPENDED = "building", "running", "stopped", "undefined", "suspended"
# Its allocation is gone, and its domain is not, as after a delete while the host was down.
ORPHANED = "orphaned"


def when(*states):
    return precondition(lambda self: self.state in states)


class Host(RuleBasedStateMachine):
    """One tenant at a time has a claim to the device. Others try their luck."""

    def __init__(self):
        super().__init__()
        self.directory, self.patches = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
        self.tenants, self.tenant, self.state = 0, None, None
        self.keeps = None
        """The tenant whose data must be there."""
        self.unsound = None
        """Who changed the firmware, or the card, since the operator last vouched for it."""
        self.was_reinstalled = self.outlasts_grace = False
        self.plugged_into, self.crashes, self.world = None, 0, None

    @initialize(
        owner=st.sampled_from(["nova", "nova", "libvirt"]),
        is_drive=st.booleans(),
        has_tenant=st.sampled_from([True, True, False]),
        is_prompt=st.booleans(),
    )
    def enrol(self, owner, is_drive, has_tenant, is_prompt):
        self.is_prompt = is_prompt
        self.world = World(Path(self.directory.name), self.patches, owner, is_drive)
        self.host, self.placement, self.under_nova = self.world.host, self.world.placement, owner == "nova"
        self.provider = self.world.provider
        self.outlasts_stop = self.under_nova or is_drive
        # Left to chance, few histories would have a crash in the middle of a scrub.
        with self.world.interrupted_in_scrub():
            self.look()
        assert self.host.entry().state == "scrubbing"
        self.look()
        self.world.keep_baseline()
        if has_tenant:
            self.schedule(starts=True)

    def new_tenant(self):
        self.tenants += 1
        return f"{self.tenants:08x}-0000-4000-8000-000000000000"

    def hand_over(self, tenant):
        assert self.world.data_of in (None, tenant), "promise 3: another's data"
        assert self.unsound in (None, tenant), "promise 3: another's firmware"
        self.host.define(tenant, CARD, running=True)
        self.host.hold(tenant)
        self.host.glance()
        self.world.write(tenant)
        self.keeps = tenant

    def try_to_start(self, tenant, function=CARD):
        self.host.define(tenant, function, running=True)
        if self.host.refusal(tenant, function) is None:
            self.hand_over(tenant)
            return True
        self.host.define(tenant, function)
        hook.handle("instance", "release", domain_xml(tenant, function))
        return False

    def forget_tenant(self):
        self.host.guests.pop(self.tenant, None)
        self.provider.consumer = self.tenant = self.state = self.keeps = None
        self.outlasts_grace = False

    def has_stopped(self):
        self.host.define(self.tenant, CARD)
        self.state, self.keeps = STOPPED, self.keeps if self.outlasts_stop else None

    @when(None)
    @rule(starts=st.booleans())
    def schedule(self, starts):
        if not (self.under_nova and not (self.provider.is_schedulable and self.placement.is_up)):
            self.tenant, self.state = self.new_tenant(), BUILDING
            if self.under_nova:
                self.provider.allocate(self.tenant)
            if starts:
                self.start()

    @when(BUILDING, STOPPED, UNDEFINED)
    @rule()
    def start(self):
        if self.try_to_start(self.tenant):
            self.state = RUNNING
        else:
            assert self.keeps != self.tenant, "a tenant is refused its own device"
            self.forget_tenant()

    @when(BUILDING)
    @rule()
    def build_fails_before_any_hook(self):
        self.forget_tenant()

    @when(RUNNING)
    @rule()
    def stop(self):
        self.host.stop(self.tenant)
        self.has_stopped()

    @when(RUNNING, STOPPED)
    @rule()
    def begin_a_hard_reboot(self):
        if self.state == RUNNING:
            self.stop()
        del self.host.guests[self.tenant]
        self.state = UNDEFINED

    @precondition(lambda self: self.state == RUNNING and self.under_nova and self.provider.consumer)
    @rule()
    def suspend(self):
        self.host.let_go()
        self.host.glance()
        self.host.define(self.tenant)
        hook.handle("instance", "release", domain_xml(self.tenant))
        self.state = SUSPENDED

    @precondition(lambda self: self.state == SUSPENDED and self.keeps)
    @rule()
    def resume(self):
        self.host.define(self.tenant, running=True)
        hook.handle("instance", "prepare", domain_xml(self.tenant))
        self.world.keeper.look()
        self.hand_over(self.tenant)
        self.state = RUNNING

    @when(RUNNING, STOPPED, UNDEFINED, SUSPENDED, ORPHANED)
    @rule()
    def delete(self):
        if self.state == RUNNING:
            self.stop()
        self.forget_tenant()

    @rule(deleted_meanwhile=st.booleans())
    def reboot_the_host(self, deleted_meanwhile):
        self.world.reboot()
        if self.plugged_into:
            del self.host.guests[self.plugged_into]
            self.plugged_into = self.keeps = None
        if self.state == RUNNING:
            self.has_stopped()
        if deleted_meanwhile and self.state == STOPPED:
            self.provider.consumer, self.state = None, ORPHANED

    @precondition(lambda self: self.state != RUNNING and not self.plugged_into)
    @rule()
    def swap_the_card(self):
        self.reboot_the_host(False)
        self.world.swap_card()
        self.keeps, self.unsound = None, STRANGER

    @when(RUNNING)
    @rule()
    def tenant_changes_the_firmware(self):
        self.world.change_firmware()
        self.unsound = self.tenant

    @rule(function=st.sampled_from([CARD, AUDIO]))
    def another_domain_asks_libvirt_directly(self, function):
        other = self.new_tenant()
        if self.try_to_start(other, function):
            self.keeps = None
            self.host.stop(other)
        del self.host.guests[other]

    @precondition(lambda self: self.state != RUNNING and not self.plugged_into)
    @rule()
    def hot_plug(self):
        # No hook is asked, so only the lock can refuse it.
        self.host.glance()
        if self.state is None and not self.host.is_locked():
            self.plugged_into = self.new_tenant()
            self.hand_over(self.plugged_into)
        assert self.host.is_locked() or self.world.data_of is None, "promise 3: anything can open it"

    @precondition(lambda self: self.state is None and not self.plugged_into and self.host.entry().offered)
    @rule()
    def a_host_driver_has_it_for_a_while(self):
        self.host.set_driver(CARD, "other")
        assert self.host.refusal(self.new_tenant()), "promise 3: the host has had it"
        self.host.glance()
        self.host.set_driver(CARD, "vfio-pci")

    @precondition(lambda self: self.state is None and not self.plugged_into and self.outlasts_stop)
    @rule()
    def a_domain_uses_it_unseen_and_the_host_restarts(self):
        self.look()
        if self.host.entry().is_clean:
            self.tenant = self.keeps = self.new_tenant()
            self.host.define(self.tenant, CARD)
            self.world.write(self.tenant)
            self.state, self.placement.is_up = STOPPED, True
            if self.under_nova:
                self.provider.allocate(self.tenant)
            self.world.reboot()
            self.look()

    @precondition(lambda self: self.world.data_of and self.state)
    @rule()
    def another_domain_asks_for_it_as_a_backing_store(self):
        source = "<backingStore type='nvme'><source><address bus='1' slot='0'/></source></backingStore>"
        xml = f"<domain><uuid>{self.new_tenant()}</uuid><devices><disk>{source}</disk></devices></domain>"
        with pytest.raises(AccelError):
            hook.handle("instance", "prepare", xml.encode())

    @precondition(lambda self: self.plugged_into)
    @rule()
    def unplug(self):
        self.host.let_go()
        del self.host.guests[self.plugged_into]
        hook.handle("instance", "release", domain_xml(self.plugged_into))
        self.plugged_into = self.keeps = None

    @rule()
    def placement_goes_down_or_comes_back(self):
        self.placement.is_up = not self.placement.is_up

    @rule(made_anew=st.booleans())
    def placement_is_reset(self, made_anew):
        if made_anew and not self.provider.consumer:
            self.provider.make_anew()
        self.provider.reserve(0)

    @rule()
    def look(self):
        self.host.glance()
        self.world.keeper.look()
        if self.under_nova and self.placement.is_up and not self.provider.reserved:
            assert (self.world.data_of, self.unsound) == (None, None), "promise 3: the service leaves it open"

    @rule(step=st.integers(1, 16), what=st.sampled_from(["crash", "crash", "claim", "start"]))
    def look_is_interrupted(self, step, what):
        def interrupt():
            if what == "crash":
                self.crashes += 1
                raise Crash
            if what == "claim" and self.state is None:
                self.provider.reserve(0)
                self.schedule(starts=True)
            elif self.state in (BUILDING, STOPPED, UNDEFINED):
                self.start()

        with self.world.interrupted(step, interrupt):
            self.world.keeper.look()

    @precondition(lambda self: self.host.entry().state == "quarantined")
    @rule()
    def operator_vouches_for_it(self):
        assert self.unsound or self.crashes >= 3 or self.was_reinstalled, "a healthy device is quarantined"
        self.vouch()

    def vouch(self):
        if not any(CARD in guest.addresses for guest in self.host.guests.values()):
            self.host.ask("rebaselined", may_erase=True, versions=[self.world.firmware_version])
            self.unsound = None

    @precondition(lambda self: self.unsound not in (None, STRANGER))
    @rule(state=st.sampled_from(["scrubbed", "rebaselined"]))
    def operator_tries_without_looking_at_the_firmware(self, state):
        with suppress(AccelError):
            self.host.ask(state)

    @precondition(lambda self: self.state is None and not self.plugged_into and self.unsound != STRANGER)
    @rule()
    def reinstall_the_os(self):
        self.world.reinstall()
        self.was_reinstalled = True

    @precondition(lambda self: self.state == RUNNING and self.under_nova and self.placement.is_up)
    @rule(is_noticed=st.booleans())
    def placement_forgets_the_tenant(self, is_noticed):
        self.look()
        self.provider.consumer = None
        # Memory has no grace, so only what the service has noticed can keep it.
        if is_noticed or not self.world.is_drive:
            self.look()
        self.outlasts_grace = is_noticed and self.world.is_drive

    @precondition(lambda self: self.state != UNDEFINED or self.provider.consumer or self.outlasts_grace)
    @rule()
    def the_grace_passes(self):
        self.look()
        self.world.clock.skip(DRIVES_GRACE)

    @rule()
    def routine_look(self):
        self.world.keeper.look(routine=True)

    @invariant()
    def a_live_tenants_data_is_there(self):
        # Left to chance, few histories would have a look in each of their short-lived states.
        if self.is_prompt:
            self.look()
        assert self.keeps is None or self.world.data_of == self.keeps, "promise 4"

    def ends_open(self):
        if self.plugged_into:
            self.unplug()
        if self.state:
            self.delete()
        self.placement.is_up = True
        self.look()
        self.world.clock.skip(DRIVES_GRACE)
        self.look()
        if self.host.entry().state == "assigned" and self.world.is_drive:
            assert not self.under_nova or self.host.entry().forgotten
            self.host.ask("scrubbed", may_erase=True)
        for _ in range(2):
            self.look()
        if self.host.entry().state == "quarantined":
            self.operator_vouches_for_it()
        if self.host.entry().past == "unproven":
            self.vouch()
        self.look()
        assert (self.host.entry().offered, self.under_nova and self.provider.reserved) == (True, False)
        assert self.try_to_start(self.new_tenant())

    def teardown(self):
        with self.directory:
            try:
                if self.world:
                    self.ends_open()
            finally:
                if self.world:
                    self.host.let_go()
                    self.host.stop_gate()
                self.patches.undo()


TestAnyHistory = Host.TestCase
TestAnyHistory.settings = settings(
    max_examples=100,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    # Shrinking a failure would take minutes.
    phases=["generate"],
    report_multiple_bugs=False,
)
