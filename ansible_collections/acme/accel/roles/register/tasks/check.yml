---
- name: Check that shared devices have been split
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: {{ item }} has none of its virtual functions yet. Run acme.accel.passthrough.
  loop: "{{ compute_node_nova_devices | selectattr('virtual_functions') | rejectattr('parts') | map(attribute='address') | list }}"
  when: not ansible_check_mode

# Otherwise Nova or Cyborg would know a device that no hook guards.
- name: Check that protect could enrol the devices
  acme.accel.scrub:
    devices: "{{ compute_node_cloud_devices }}"
    hypervisor: "{{ compute_node_tree.hypervisor }}"
    wait: false
  become: true
  check_mode: true
  diff: false
  changed_when: false
  when: compute_node_uses_cloud
