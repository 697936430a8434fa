---
- name: Read the compute node from Placement
  acme.accel.placement_info:
    cloud: "{{ accel_cloud }}"
    hypervisor: "{{ accel_hypervisor | default(ansible_facts.fqdn | default(inventory_hostname), true) }}"
    moves: true
  register: audit_placement
  when: __audit_has_devices and accel_cloud | default('', true) | length > 0
