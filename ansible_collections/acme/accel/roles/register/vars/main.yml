---
__register_service: "{{ 'nova-compute' if ansible_facts.pkg_mgr == 'apt' else 'openstack-nova-compute' }}"
__register_pci: "{{ compute_node_nova_devices | acme.accel.nova_pci(register_providers.resource_classes) }}"
# Nova offers mediated devices through providers of another kind, which it alone makes.
__register_mediated: "{{ compute_node_nova_devices | selectattr('parts') | selectattr('parts.0.mdev') | map(attribute='address') | list }}"
__register_through_pci: "{{ compute_node_nova_devices | rejectattr('address', 'in', __register_mediated) | list }}"
