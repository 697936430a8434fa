---
argument_specs:
  main:
    short_description: Give Nova's controllers the unified limits driver
    version_added: 0.4.0
    description:
      - Only where C(accel_quotas) has an entry, and only after Nova's own quotas have been copied to Keystone.
    options:
      accel_cloud:
        description: An entry of C(clouds.yaml), by name or as a dictionary.
        type: raw
      accel_quotas:
        description: Each has a C(resource_class), a C(default) and C(projects), as for M(acme.accel.accelerator_quota).
        type: raw
      accel_nova_config_dir:
        description: A directory that Nova reads drop-ins from. The default is C(/etc/nova/nova.conf.d).
        type: str
      accel_nova_controller_services:
        description: The systemd units of Nova's conductor, scheduler and API, in the order to restart them.
        type: raw
      accel_kolla_config_dir:
        description: kolla-ansible's C(node_custom_config). With it, overrides are written there, and nothing is restarted.
        type: str
      accel_kolla_deploy_host:
        description: The host that has that directory. The default is the controller.
        type: str
