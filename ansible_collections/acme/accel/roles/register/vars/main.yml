---
__register_service: "{{ 'nova-compute' if ansible_facts.pkg_mgr == 'apt' else 'openstack-nova-compute' }}"
__register_pci: "{{ compute_node_nova_devices | acme.accel.nova_pci(register_providers.resource_classes) }}"
