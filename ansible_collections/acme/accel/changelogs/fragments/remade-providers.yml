---
security_fixes:
  - >-
    register - no alias finds a provider that Nova has made anew, which is born open, until ``site`` has closed it.
    A whole device's provider now gets its alias's trait by UUID, from ``acme-accel.yaml`` in Nova's
    ``provider_config_location``. The first run restarts nova-compute once. Hosts that kolla-ansible deploys are unchanged.
breaking_changes:
  - >-
    register, reshape, decommission - a host is refused if a provider configuration of yours names a whole device's provider,
    because Nova allows one entry for each, or if nova-compute does not read its provider configurations from the host.
minor_changes:
  - audit - the finding ``remade_provider`` names each provider that Nova has made anew.
