---
argument_specs:
  main:
    short_description: Make closed providers in Placement, and have Nova adopt them
    description:
      - Writes a drop-in for nova-compute, and restarts that when the drop-in changes or a provider is not adopted.
    options:
      accel_cloud:
        description: An entry of C(clouds.yaml), by name or as a dictionary. It never leaves the controller.
        type: raw
      accel_nova_config_dir:
        description: A directory that nova-compute reads drop-ins from. The default is C(/etc/nova/nova.conf.d).
        type: str
      accel_nova_service:
        description: The systemd unit of nova-compute. The default is C(nova-compute), or C(openstack-nova-compute) with dnf.
        type: str
