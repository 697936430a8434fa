"""Whatever happens to a host, in whatever order: promises 3 and 4 hold, and a healthy device opens in the end."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ansible_collections.acme.accel.plugins.module_utils._agent import hook, keeper
from tests.support.host import CARD, domain_xml
from tests.support.ledger_world import STRANGER, Crash, World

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
        self.plugged_into, self.crashes, self.world = None, 0, None

    @initialize(
        owner=st.sampled_from(["nova", "nova", "libvirt"]),
        is_drive=st.booleans(),
        has_tenant=st.sampled_from([True, True, False]),
        is_prompt=st.booleans(),
    )
    def enrol(self, owner, is_drive, has_tenant, is_prompt):
        self.is_prompt = is_prompt
        self.patches.setattr(keeper, "ALLOCATION_INTERVAL", 0)
        self.world = World(Path(self.directory.name), self.patches, owner, is_drive)
        self.host, self.placement, self.under_nova = self.world.host, self.world.placement, owner == "nova"
        self.outlasts_stop = self.under_nova or is_drive
        self.look()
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
        self.world.write(tenant)
        self.keeps = tenant

    def try_to_start(self, tenant):
        self.host.define(tenant, CARD, running=True)
        if self.host.refusal(tenant) is None:
            self.hand_over(tenant)
            return True
        self.host.define(tenant, CARD)
        hook.handle("instance", "release", domain_xml(tenant, CARD))
        return False

    def forget_tenant(self):
        self.host.guests.pop(self.tenant, None)
        self.placement.consumer = self.tenant = self.state = self.keeps = None

    def has_stopped(self):
        self.host.define(self.tenant, CARD)
        self.state, self.keeps = STOPPED, self.keeps if self.outlasts_stop else None

    @when(None)
    @rule(starts=st.booleans())
    def schedule(self, starts):
        if not (self.under_nova and (self.placement.reserved or not self.placement.is_up)):
            self.tenant, self.state = self.new_tenant(), BUILDING
            if self.under_nova:
                self.placement.allocate(self.tenant)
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

    @precondition(lambda self: self.state == RUNNING and self.under_nova and self.placement.consumer)
    @rule()
    def suspend(self):
        self.host.let_go()
        self.host.define(self.tenant)
        hook.handle("instance", "release", domain_xml(self.tenant))
        self.state = SUSPENDED

    @precondition(lambda self: self.state == SUSPENDED and self.keeps)
    @rule()
    def resume(self):
        hook.handle("instance", "prepare", domain_xml(self.tenant))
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
            self.placement.consumer, self.state = None, ORPHANED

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

    @rule()
    def another_domain_asks_libvirt_directly(self):
        other = self.new_tenant()
        if self.try_to_start(other):
            self.keeps = None
            self.host.stop(other)
        del self.host.guests[other]

    @precondition(lambda self: self.state is None and not self.plugged_into and self.host.entry().offered)
    @rule()
    def hot_plug(self):
        # No hook is asked, so root must look first. docs/threat-model.md says so.
        if self.world.data_of is None and self.unsound is None:
            self.plugged_into = self.new_tenant()
            self.hand_over(self.plugged_into)
            self.world.keeper.glance()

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
        if made_anew and not self.placement.consumer:
            self.placement.uuid, self.placement.generation = self.placement.uuid + 1, 0
        self.placement.reserve(0)

    @rule()
    def look(self):
        self.world.keeper.glance()
        self.world.keeper.look()
        if self.under_nova and self.placement.is_up and not self.placement.reserved:
            assert (self.world.data_of, self.unsound) == (None, None), "promise 3: the service leaves it open"

    @rule(step=st.integers(1, 16), what=st.sampled_from(["crash", "crash", "claim", "start"]))
    def look_is_interrupted(self, step, what):
        def interrupt():
            if what == "crash":
                self.crashes += 1
                raise Crash
            if what == "claim" and self.state is None:
                self.placement.reserve(0)
                self.schedule(starts=True)
            elif self.state in (BUILDING, STOPPED, UNDEFINED):
                self.start()

        with self.world.interrupted(step, interrupt):
            self.world.keeper.look()

    @precondition(lambda self: self.host.entry().state == "quarantined")
    @rule()
    def operator_vouches_for_it(self):
        assert self.unsound or self.crashes >= 3, "a healthy device is quarantined"
        if not any(CARD in guest.addresses for guest in self.host.guests.values()):
            self.host.ask("rebaselined", may_erase=True)
            self.unsound = None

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
        if not self.under_nova and self.host.entry().state == "assigned" and self.world.is_drive:
            self.host.ask("scrubbed", may_erase=True)
        for _ in range(2):
            self.look()
        if self.host.entry().state == "quarantined":
            self.operator_vouches_for_it()
            self.look()
        assert (self.host.entry().offered, self.under_nova and self.placement.reserved) == (True, False)
        assert self.try_to_start(self.new_tenant())

    def teardown(self):
        with self.directory:
            try:
                if self.world:
                    self.ends_open()
            finally:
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
