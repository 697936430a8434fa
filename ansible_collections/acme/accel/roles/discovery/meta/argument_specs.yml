---
argument_specs:
  main:
    short_description: Find the devices that the inventory declares
    description:
      - Installs pyudev, and fails unless each entry of O(accel_devices) finds what it expects. The roles that work on hosts depend on it.
    options:
      accel_devices:
        description:
          - The devices for tenants. Without it, the role does nothing.
          - Each has C(name) and C(match), and optionally C(count), C(owner), C(scrub), C(resource_class), C(firmware) and
            C(virtual_functions).
        type: list
        elements: dict
