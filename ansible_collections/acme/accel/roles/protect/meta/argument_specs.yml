---
argument_specs:
  main:
    short_description: Install the libvirt hook and the scrub service, and enrol, scrub and open each device
    description:
      - Ends when each device is open, held or with its tenant, and fails if one is quarantined.
    options:
      accel_scrub_cloud:
        description: The scrub service's own, narrow entry of C(clouds.yaml). Devices that Nova owns need it.
        type: raw
