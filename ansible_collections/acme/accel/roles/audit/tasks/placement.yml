---
- name: Read the cloud
  when: accel_cloud | default('', true) | length > 0
  delegate_to: localhost
  become: false
  ignore_errors: true  # noqa: ignore-errors
  block:
    # Otherwise each server with a short name would list every provider in the cloud.
    - name: Learn the compute nodes' full names  # noqa: run-once[task]
      acme.accel.placement_info:
        cloud: "{{ accel_cloud }}"
        full_names: true
      run_once: true
      register: audit_names
      when: ansible_play_batch | length > 1

    - name: Read the compute node from Placement
      acme.accel.placement_info:
        cloud: "{{ accel_cloud }}"
        hypervisor: "{{ __audit_full_name or __audit_name }}"
        moves: true
      register: audit_placement
      when: __audit_has_devices
