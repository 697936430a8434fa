---
argument_specs:
  main:
    short_description: Read nova-compute's PCI settings, for the controllers' step
    version_added: 0.3.0
    description:
      - It changes nothing.
    options:
      accel_nova_config_dir:
        description: A directory that Nova reads drop-ins from. The default is C(/etc/nova/nova.conf.d).
        type: str
