---
argument_specs:
  main:
    short_description: Install the libvirt hook and the scrub service, and enrol, scrub and open each device
    description:
      - Ends when each device is open, held or with its tenant, and fails if one is quarantined.
    options:
      accel_scrub_cloud:
        description: The entry of C(clouds.yaml) from which each host's credential is made. Nova's and Cyborg's devices need it.
        type: raw
      accel_metrics_dir:
        description: The directory of node_exporter's textfile collector. Metrics are written only if it exists.
        type: str
        version_added: 0.2.0
      accel_scrub_timeout:
        description: Seconds to wait for scrubs. They go on afterwards.
        type: raw
        version_added: 0.2.0
