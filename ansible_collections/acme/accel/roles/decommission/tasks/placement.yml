---
- name: Change Nova's settings
  when: compute_node_has_our_providers or __decommission_mediated | intersect(__decommission_addresses) | length > 0
  vars:
    nova_settings_leaving: "{{ __decommission_left_out }}"
    nova_settings_classes: "{{ __decommission_reported | items2dict('address', 'resource_class') }}"
    nova_settings_stale: "{{ __decommission_reported_addresses | intersect(__decommission_addresses) | length > 0 }}"
    nova_settings_playbook: decommission
  block:
    - name: Check that no allocated device would leave them
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ item.address }} is allocated, but is not in the inventory. Put it back until its guest is gone."
      loop: "{{ __decommission_reported | selectattr('scrubbed') | selectattr('consumers') | list }}"
      loop_control:
        label: "{{ item.address }}"
      when: item.address not in compute_node_nova_devices | map(attribute='address')

    - name: Check the rest
      ansible.builtin.import_role:
        name: acme.accel.nova_settings

    - name: Leave the devices out
      ansible.builtin.import_role:
        name: acme.accel.nova_settings
        tasks_from: apply.yml

- name: Wait until Nova has removed its providers, and remove any that it never adopted
  acme.accel.device_providers:
    cloud: "{{ accel_cloud }}"
    hypervisor: "{{ compute_node_tree.hypervisor }}"
    devices: "{{ decommission_devices }}"
    state: released
  delegate_to: localhost
  become: false
  when: not (ansible_check_mode and __decommission_reported_addresses | intersect(__decommission_addresses))
