---
__metal3_hook_cluster: "{{ accel_metal3_cluster | default({}, true) }}"
__metal3_hook_namespace: "{{ accel_metal3_namespace | default('metal3', true) | trim }}"
__metal3_hook_name: "{{ accel_metal3_host | default(inventory_hostname, true) | trim }}"
