---
__scrub_targets: "{{ discovery_devices | acme.accel.narrow_devices(accel_scrub_devices | default([], true)) }}"
