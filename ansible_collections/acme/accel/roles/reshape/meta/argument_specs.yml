---
argument_specs:
  main:
    short_description: Move a host's accelerators from a flat count, or from none, to a provider each
    version_added: 0.3.0
    description:
      - Guests keep running. In check mode it prints the plan and the blockers.
    options:
      accel_flat_classes:
        description: The custom classes by which the compute node itself counts these devices, or V(none).
        type: raw
      accel_flat_traits:
        description: The compute node's custom traits that describe these devices, or V(none).
        type: raw
