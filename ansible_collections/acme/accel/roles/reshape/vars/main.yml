---
__reshape_addresses: "{{ __reshape_declared | map(attribute='address') | list }}"
__reshape_declared: "{{ compute_node_nova_devices if compute_node_uses_nova else discovery_devices | rejectattr('owner', 'eq', 'cyborg') | list }}"
# With the guests as libvirt last showed them.
__reshape_devices: >-
  {{ (accel_devices | acme.accel.select_devices(reshape_scan.matched)).devices | selectattr('address', 'in', __reshape_addresses) | list }}
__reshape_blockers: "{{ reshape_plan.blockers + (nova_settings_problems if compute_node_uses_nova else []) }}"
__reshape_adopted: "{{ compute_node_tree.providers | selectattr('adopted') | map(attribute='address') | list }}"
__reshape_provider_configs: >-
  {{ nova_settings_found.provider_configs | acme.accel.without_flat_counts(
       [compute_node_tree.hypervisor, compute_node_tree.node.uuid], reshape_plan.flat_classes + reshape_plan.flat_traits) }}
