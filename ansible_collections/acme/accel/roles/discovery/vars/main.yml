---
# In check mode, a server that provision would have had to boot is not there to be asked.
__discovery_offline: "{{ ansible_check_mode and not provision_boot.answers | default(true) }}"
__discovery_selection: "{{ accel_devices | default([], true) | acme.accel.select_devices(discovery_scan.matched) }}"
# A card that has died or been pulled must not keep itself from being decommissioned.
__discovery_lenient: "{{ compute_node_takes_what_is_there | default(false) }}"
