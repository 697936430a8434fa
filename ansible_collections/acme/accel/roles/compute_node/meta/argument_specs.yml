---
argument_specs:
  main:
    short_description: Find out whether libvirt and Nova are deployed on a host
    description:
      - Where either is missing, says so, and the roles that depend on it do nothing.
    options:
      accel_cloud:
        description: An entry of C(clouds.yaml), by name or as a dictionary. It never leaves the controller.
        type: raw
      accel_hypervisor:
        description: The compute node's name in Placement. The default is the host's full or short name.
        type: str
