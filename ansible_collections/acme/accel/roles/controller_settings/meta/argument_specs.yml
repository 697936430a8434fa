---
argument_specs:
  main:
    short_description: Write a drop-in on one of Nova's controllers, and restart its services with it
    version_added: 0.4.0
    description:
      - For the roles C(controllers) and C(quota_driver), which import it.
    options:
      accel_nova_config_dir:
        description: A directory that Nova reads drop-ins from. The default is C(/etc/nova/nova.conf.d).
        type: str
      accel_nova_controller_services:
        description: The systemd units of Nova's conductor, scheduler and API, in the order to restart them.
        type: raw
