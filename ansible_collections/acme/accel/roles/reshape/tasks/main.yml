---
- name: Check that there is a compute node to reshape
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: it has no compute node in Placement. Set accel_cloud and, if need be, accel_hypervisor."
  when: discovery_devices is defined and not compute_node_tree.hypervisor | default(none)

- name: Reshape the host
  when: compute_node_ready
  module_defaults:
    acme.accel.placement_reshape:
      cloud: "{{ accel_cloud }}"
      hypervisor: "{{ compute_node_tree.hypervisor }}"
      devices: "{{ __reshape_devices }}"
      domains: "{{ reshape_scan.domains }}"
      flat_classes: "{{ accel_flat_classes | default(omit) }}"
      flat_traits: "{{ accel_flat_traits | default(omit) }}"
  vars:
    nova_settings_classes: "{{ reshape_plan.resource_classes }}"
    nova_settings_uuids: "{{ reshape_moved.uuids | default(reshape_plan.uuids) }}"
    nova_settings_playbook: reshape
  block:
    - name: Ask libvirt
      ansible.builtin.import_tasks: look.yml

    - name: Work out the plan
      acme.accel.placement_reshape:
        step: "{{ 'pause' if compute_node_uses_nova else 'all' }}"
      delegate_to: localhost
      become: false
      check_mode: true
      diff: false
      register: reshape_plan

    - name: Carry it out  # noqa: no-handler
      when: reshape_plan is changed
      block:
        - name: Read Nova's settings
          ansible.builtin.import_role:
            name: acme.accel.nova_settings
            tasks_from: read.yml
          when: compute_node_uses_nova

        - name: Show the plan
          ansible.builtin.debug:
            msg:
              plan: "{{ reshape_plan.plan }}"
              blockers: "{{ __reshape_blockers }}"
              resize_before_they_can_move_or_be_unshelved: "{{ reshape_plan.flat_guests if compute_node_uses_nova else [] }}"

        - name: Stop at the blockers
          ansible.builtin.fail:
            msg: "{{ inventory_hostname }}: {{ __reshape_blockers | join('\n') }}"
          when: __reshape_blockers | length > 0

        - name: Check that protect could follow
          ansible.builtin.import_role:
            name: acme.accel.register
            tasks_from: check.yml

        - name: Move inventory and allocations in one call
          acme.accel.placement_reshape:
            step: all
          delegate_to: localhost
          become: false
          when: not compute_node_uses_nova and not ansible_check_mode

        - name: Follow Nova's order
          ansible.builtin.import_tasks: nova.yml
          when: compute_node_uses_nova and not ansible_check_mode
