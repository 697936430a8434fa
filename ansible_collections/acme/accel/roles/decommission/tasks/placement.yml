---
- name: Change Nova's settings
  when: compute_node_has_our_providers or __decommission_mediated | intersect(__decommission_addresses) | length > 0
  vars:
    nova_settings_leaving: "{{ __decommission_left_out }}"
    nova_settings_classes: "{{ __decommission_reported | items2dict('address', 'resource_class') }}"
    # One that Nova made anew may be open and dirty.
    nova_settings_uuids: "{{ __decommission_reported | rejectattr('remade') | items2dict('address', 'uuid') }}"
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

- name: Change Cyborg's settings
  when: decommission_devices | selectattr('owner', 'eq', 'cyborg') | list | length > 0
  block:
    - name: Check that no allocated device would leave them
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ item }} is allocated, but is not in the inventory. Put it back until its guest is gone."
      loop: "{{ compute_node_cyborg_providers | selectattr('adopted') | selectattr('consumers') | map(attribute='address') | list }}"
      when: item not in compute_node_cyborg_devices | map(attribute='address')

    - name: Leave the devices out
      ansible.builtin.include_role:
        name: acme.accel.cyborg_settings
        tasks_from: apply.yml
      vars:
        # Only what is enrolled may stay: no hook would guard a device that Cyborg first heard of here.
        cyborg_settings_leaving: >-
          {{ __decommission_addresses + compute_node_cyborg_devices | map(attribute='address') | reject('in', __decommission_enrolled) | list }}
        cyborg_settings_stale: "{{ compute_node_gated_addresses | intersect(__decommission_addresses) | length > 0 }}"
        cyborg_settings_playbook: decommission

- name: Wait until the owners have removed their providers, and remove any that Nova never adopted
  acme.accel.device_providers:
    cloud: "{{ accel_cloud }}"
    hypervisor: "{{ compute_node_tree.hypervisor }}"
    devices: "{{ decommission_devices }}"
    state: released
  delegate_to: localhost
  become: false
  when: not (ansible_check_mode and (__decommission_reported_addresses + compute_node_gated_addresses) | intersect(__decommission_addresses))
