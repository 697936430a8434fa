---
- name: Check that the cloud is declared
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: accel_cloud is not set. Set it for the group accel_controllers too."
  when: accel_cloud | default('', true) | length == 0

- name: See which compute nodes report their PCI devices
  acme.accel.placement_info:
    cloud: "{{ accel_cloud }}"
  delegate_to: localhost
  become: false
  register: controllers_cloud

- name: Give the services a drop-in, or kolla its overrides
  ansible.builtin.include_tasks: "{{ 'kolla.yml' if __controllers_kolla else 'drop_in.yml' }}"
