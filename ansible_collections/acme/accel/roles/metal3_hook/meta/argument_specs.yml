---
argument_specs:
  main:
    short_description: Bring up the cards of a paused BareMetalHost, and release it
    version_added: 0.5.0
    description:
      - Runs on the controller. It takes the BMCs and their logins from the host and its Secrets.
    options:
      accel_metal3_cluster:
        description: The connection options of M(acme.accel.metal3_gate).
        type: dict
      accel_metal3_namespace:
        description: The host's namespace. The default is V(metal3).
        type: raw
      accel_metal3_host:
        description: The host's name. The default is the server's.
        type: raw
