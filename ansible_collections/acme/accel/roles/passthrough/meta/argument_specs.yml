---
argument_specs:
  main:
    short_description: Bind the declared devices to vfio-pci
    description:
      - Changes nothing if the host is using any of them.
    options:
      accel_devices:
        description:
          - The devices for tenants. Without it, the role does nothing.
          - Each has C(name) and C(match), and optionally C(count), C(owner), C(scrub), C(resource_class) and C(firmware).
        type: list
        elements: dict
