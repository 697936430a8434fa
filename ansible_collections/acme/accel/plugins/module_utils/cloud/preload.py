"""Imported before Ansible forks, so that no worker pays again for what is the same for every task."""

from __future__ import annotations

from contextlib import suppress

from keystoneauth1 import exceptions, loading

# The first look-up reads the entry points of every installed package, and stevedore keeps them.
with suppress(exceptions.NoMatchingPlugin):
    loading.get_plugin_loader("password")
