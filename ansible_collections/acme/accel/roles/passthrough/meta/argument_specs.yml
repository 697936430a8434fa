---
argument_specs:
  main:
    short_description: Turn the IOMMU on, and bind or split the declared devices
    description:
      - Changes nothing if the host is using any of them.
    options:
      accel_devices:
        description:
          - The devices for tenants. Without it, the role does nothing.
          - Each has C(name) and C(match), and optionally C(count), C(owner), C(scrub), C(resource_class), C(firmware) and
            C(virtual_functions).
        type: list
        elements: dict
