---
gate_holder: "{{ lookup('acme.accel.this_run') }}"
gate_lease_per_card: "{{ accel_install_timeout | default(3600, true) | int + 2 * accel_boot_timeout | default(900, true) | int }}"
gate_failure: >-
  {{ ansible_failed_result.results | default([ansible_failed_result]) | select('failed') | map(attribute='msg', default='') | join(' ') }}
