---
argument_specs:
  main:
    short_description: Set the limits on devices, and give flavors their devices
    version_added: 0.4.0
    description:
      - It runs once, with the variables of the play's first host, and after the role C(quota_driver).
    options:
      accel_cloud:
        description: An entry of C(clouds.yaml), by name or as a dictionary.
        type: raw
      accel_quotas:
        description: Each has a C(resource_class), a C(default) and C(projects), as for M(acme.accel.accelerator_quota).
        type: raw
      accel_flavors:
        description: Each has a C(name), C(devices) and perhaps a size, as for M(acme.accel.accelerator_flavor).
        type: raw
