---
argument_specs:
  main:
    short_description: Hold a node in Ironic, bring up its cards, and provide it
    version_added: 0.5.0
    description:
      - Runs on the controller, and passes over a server that has no cards.
    options:
      accel_ironic_cloud:
        description: Ironic's entry of C(clouds.yaml), by name or as a mapping. The default is C(accel_cloud), and then the C(OS_*) variables.
        type: raw
      accel_ironic_node:
        description: The node's name or UUID. The default is the server's name.
        type: raw
      accel_ironic_children:
        description: Whether to enrol the cards as child nodes.
        type: raw
