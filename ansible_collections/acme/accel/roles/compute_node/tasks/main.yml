---
- name: Find the compute node in Placement
  acme.accel.placement_info:
    cloud: "{{ accel_cloud }}"
    hypervisor: "{{ __compute_node_name }}"
  delegate_to: localhost
  become: false
  register: compute_node_tree
  when: discovery_devices is defined and __compute_node_has_cloud

- name: Say what another tool must deploy first
  ansible.builtin.debug:
    msg: >-
      {{ inventory_hostname }} has no {{ compute_node_missing | join(' and no ') }}, so its devices are not offered
      to tenants yet. Deploy that, and run acme.accel.site again.
  when: discovery_devices is defined and compute_node_missing | length > 0
