---
argument_specs:
  main:
    short_description: Find the devices that the inventory declares
    options:
      accel_devices:
        description:
          - The devices for tenants. Without it, the role does nothing.
          - Each has C(name) and C(match), and optionally C(count), C(owner), C(scrub), C(resource_class) and C(firmware).
        type: list
        elements: dict
