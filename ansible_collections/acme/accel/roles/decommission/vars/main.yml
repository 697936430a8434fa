---
__decommission_leaving: >-
  {{ discovery_devices | acme.accel.leaving_devices(decommission_ledger.devices, accel_decommission_devices | default([], true)) }}
__decommission_addresses: "{{ decommission_devices | map(attribute='address') | list }}"
__decommission_enrolled: "{{ decommission_ledger.devices | selectattr('owner', 'eq', 'cyborg') | map(attribute='address') | list }}"
__decommission_in_placement: "{{ compute_node_tree.hypervisor | default(none) is not none }}"
__decommission_reported: "{{ compute_node_tree.providers | selectattr('traits', 'contains', 'COMPUTE_MANAGED_PCI_DEVICE') | list }}"
__decommission_reported_addresses: "{{ __decommission_reported | map(attribute='address') | list }}"
# Only what Nova has now may stay: a device that it first heard of here would be born open.
__decommission_left_out: >-
  {{ __decommission_addresses + discovery_devices | rejectattr('address', 'in', __decommission_reported_addresses + __decommission_mediated)
     | map(attribute='address') | list }}
__decommission_mediated: "{{ compute_node_tree.other_providers | selectattr('owner', 'eq', 'nova') | map(attribute='address') | list }}"
