---
argument_specs:
  main:
    short_description: Close, scrub and give back a host's devices
    version_added: 0.3.0
    description:
      - Refused while a guest has one of them. The ledger's history and certificates stay on the host.
    options:
      accel_decommission:
        description: The servers to do this on, as a list or separated by commas. Globs, ranges and C(!) work. There is no default.
        type: raw
      accel_decommission_devices:
        description: Names from C(accel_devices), or PCI addresses. The default is all of them.
        type: raw
