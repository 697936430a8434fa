---
argument_specs:
  main:
    short_description: Check, write and apply nova-compute's PCI settings
    version_added: 0.3.0
    description:
      - For the roles C(register), C(reshape) and C(decommission), which import its parts.
    options:
      accel_nova_config_dir:
        description: A directory that Nova reads drop-ins from. The default is C(/etc/nova/nova.conf.d).
        type: str
      accel_nova_service:
        description: The systemd unit of nova-compute. The default is C(nova-compute), or C(openstack-nova-compute) with dnf.
        type: str
      accel_nova_version:
        description: Nova's version, for a host on which it cannot be found.
        type: raw
      accel_kolla_config_dir:
        description: kolla-ansible's C(node_custom_config). With it, overrides are written there, and nothing is restarted.
        type: str
      accel_kolla_deploy_host:
        description: The host that has that directory. The default is the controller.
        type: str
      accel_kolla_name:
        description: The host's name in kolla-ansible's inventory. The default is its name in this one.
        type: str
