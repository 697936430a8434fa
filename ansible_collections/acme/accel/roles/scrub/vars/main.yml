---
__scrub_state: "{{ accel_scrub_state | default('scrubbed', true) | trim | lower }}"
# These must work when Placement, libvirt or another card does not.
__scrub_needs_ledger_alone: "{{ __scrub_state in ['held', 'unheld', 'cleared'] }}"
__scrub_targets: >-
  {{ discovery_devices | acme.accel.narrow_devices(accel_scrub_devices | default('all'), scrub_ledger.devices | default([])) }}
