---
argument_specs:
  main:
    short_description: Scrub again, hold or rebaseline enrolled devices
    version_added: 0.2.0
    description:
      - A device that has a tenant is left as it is, and named in a warning.
    options:
      accel_scrub_state:
        description: V(scrubbed), which is the default, V(held), V(unheld), V(rebaselined) or V(cleared).
        type: str
      accel_scrub_devices:
        description: Names from C(accel_devices), or PCI addresses. The default is V(all). An empty value is an error.
        type: raw
      accel_hold_reason:
        description: Why the devices are held, or which hold to end.
        type: raw
      accel_hold_by:
        description: Whose hold it is. The default is whoever runs the playbook.
        type: raw
      accel_firmware_version:
        description: The firmware that a rebaseline expects, or several for a mixed fleet.
        type: raw
