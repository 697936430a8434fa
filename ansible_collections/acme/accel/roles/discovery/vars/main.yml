---
# In check mode, a server that provision would have had to boot is not there to be asked.
__discovery_offline: "{{ ansible_check_mode and not provision_boot.answers | default(true) }}"
__discovery_selection: "{{ accel_devices | acme.accel.select_devices(discovery_scan.matched) }}"
