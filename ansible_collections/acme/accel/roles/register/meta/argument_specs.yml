---
argument_specs:
  main:
    short_description: Make closed providers in Placement, and have Nova adopt them
    description:
      - Gives nova-compute its settings through the role C(nova_settings), whose variables apply too.
    options:
      accel_cloud:
        description: An entry of C(clouds.yaml), by name or as a dictionary. It never leaves the controller.
        type: raw
      accel_flat_classes:
        description: The custom classes by which the compute node itself counts these devices, or V(none).
        type: raw
        version_added: 0.3.0
