---
- name: Find the devices and the compute node
  ansible.builtin.import_role:
    name: acme.accel.compute_node
  vars:
    compute_node_takes_what_is_there: "{{ __scrub_needs_ledger_alone and accel_devices | default([], true) | length > 0 }}"
    compute_node_asks_host_alone: "{{ __scrub_needs_ledger_alone }}"

- name: Look after the devices
  when: discovery_devices is defined
  block:
    - name: Check that the host has what the devices need
      ansible.builtin.fail:
        msg: "{{ compute_node_lacks }} Nothing was done. Deploy that, or correct accel_hypervisor."
      when: not (__scrub_needs_ledger_alone or compute_node_ready)

    - name: Read the ledger, for a device that is off the bus
      acme.accel.scrub_info:
        records: 0
      become: true
      register: scrub_ledger
      when: __scrub_needs_ledger_alone

    - name: Check that the named devices are here
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ __scrub_targets.problems | join('\n') }}"
      when: __scrub_targets.problems | length > 0

    - name: Tell the scrub service, and wait for it
      acme.accel.scrub:
        devices: "{{ __scrub_targets.devices }}"
        state: "{{ __scrub_state }}"
        version: "{{ accel_firmware_version | default(omit, true) }}"
        reason: "{{ accel_hold_reason | default(omit, true) }}"
        operator: "{{ accel_hold_by | default(compute_node_operator, true) or omit }}"
        skip_tenants: "{{ not __scrub_targets.by_address }}"
        hypervisor: "{{ compute_node_tree.hypervisor | default(omit, true) }}"
        server: "{{ inventory_hostname }}"
        erase: "{{ accel_erase | default([], true) }}"
        timeout: "{{ accel_scrub_timeout | default(omit, true) }}"
      become: true
      register: scrub_result
  # Also after a failure, for the devices that did not fail.
  always:
    - name: Keep the new baselines off the host
      ansible.builtin.import_role:
        name: acme.accel.off_host
      vars:
        off_host_devices: "{{ scrub_result.devices | default([]) }}"
      when: __scrub_state == "rebaselined"
