---
argument_specs:
  main:
    short_description: Check, write and apply cyborg-agent's settings
    version_added: 0.4.0
    description:
      - For the roles C(register), C(protect) and C(decommission), which include its parts.
    options:
      accel_cyborg_config_dir:
        description: A directory that the agent reads drop-ins from. The default is C(/etc/cyborg/cyborg.conf.d).
        type: str
      accel_cyborg_service:
        description: The agent's systemd unit. The default is C(cyborg-agent), or C(openstack-cyborg-agent) with dnf.
        type: str
      accel_kolla_config_dir:
        description: kolla-ansible's C(node_custom_config). With it, overrides are written there, and nothing is restarted.
        type: str
      accel_kolla_deploy_host:
        description: The host that has that directory. The default is the controller.
        type: str
      accel_kolla_name:
        description: The host's name in kolla-ansible's inventory. The default is its name in this one.
        type: str
