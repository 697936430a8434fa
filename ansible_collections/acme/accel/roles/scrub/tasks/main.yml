---
- name: Look after the devices
  when: compute_node_ready
  block:
    - name: Check that the named devices are here
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ __scrub_targets.problems | join('\n') }}"
      when: __scrub_targets.problems | length > 0

    - name: Tell the scrub service, and wait for it
      acme.accel.scrub:
        devices: "{{ __scrub_targets.devices }}"
        state: "{{ accel_scrub_state | default('scrubbed', true) | trim | lower }}"
        version: "{{ accel_firmware_version | default(omit, true) }}"
        skip_tenants: "{{ not __scrub_targets.by_address }}"
        hypervisor: "{{ compute_node_tree.hypervisor | default(omit, true) }}"
        server: "{{ inventory_hostname }}"
        erase: "{{ accel_erase | default([], true) }}"
        timeout: "{{ accel_scrub_timeout | default(omit, true) }}"
      become: true
