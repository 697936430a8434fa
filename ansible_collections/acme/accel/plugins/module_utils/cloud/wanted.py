"""What the inventory asks of Placement for one device, and what in a tree stands against that."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from .._core.owners import NOVA
from .owners import UNKNOWN
from .placement import ALIAS_TRAIT
from .tree import Child, Tree

_STANDARD_CLASSES = ("PGPU", "FPGA", "PCI_DEVICE")
_ACCELERATOR_WORDS = ("GPU", "FPGA", "DPU", "ACCEL")


@dataclass(frozen=True)
class WantedProvider:
    address: str
    resource_class: str
    traits: frozenset[str]
    guests: frozenset[str]
    owner: str = NOVA
    pooled: bool = False
    """It is a pool of a device's virtual functions, which Nova makes and nothing scrubs."""
    mediated: bool = False
    """Nova offers its parts through providers of another kind."""
    parts: tuple[str, ...] = ()

    @property
    def is_gated(self) -> bool:
        return self.owner == NOVA and not self.pooled

    def is_served_by(self, child: Child, tree: Tree) -> bool:
        """Whether this is the provider through which its declared owner offers it."""
        if child.address not in (self.address, *self.parts):
            return False
        if self.owner != NOVA:
            return child.owner in (self.owner, UNKNOWN)
        return child.owner == NOVA and self.mediated != (tree.devices.get(self.address) is child.provider)

    def rivals(self, tree: Tree) -> list[Child]:
        """Other providers that offer it, or a part of it."""
        return [
            child
            for child in tree.children
            if child.address in (self.address, *self.parts)
            and child.provider.inventories
            and not self.is_served_by(child, tree)
        ]


def flat_classes(on_node: Iterable[str], wanted: Sequence[WantedProvider], named: Collection[str] | None) -> list[str]:
    """The classes by which the compute node itself counts these devices."""
    ours = {*_STANDARD_CLASSES, *(device.resource_class for device in wanted), *(named or [])}
    return sorted(set(on_node) & ours)


def suspect_classes(on_node: Iterable[str], wanted: Sequence[WantedProvider]) -> list[str]:
    """Custom classes that sound like accelerators. They are only ever a reason to ask."""
    entries = (trait.removeprefix(ALIAS_TRAIT) for each in wanted for trait in each.traits if ALIAS_TRAIT in trait)
    pattern = re.compile("|".join([*_ACCELERATOR_WORDS, *(rf"_{re.escape(entry)}(_|$)" for entry in entries)]))
    return sorted(name for name in on_node if name.startswith("CUSTOM_") and pattern.search(name))


def double_counts(
    on_node: Collection[str], wanted: Sequence[WantedProvider], named: Collection[str] | None
) -> list[str]:
    return sorted({*flat_classes(on_node, wanted, named), *(suspect_classes(on_node, wanted) if named is None else [])})
