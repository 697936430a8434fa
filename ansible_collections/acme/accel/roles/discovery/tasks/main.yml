---
- name: Find the declared devices
  when:
    - accel_devices | default([], true) | length > 0 or __discovery_lenient
    - not __discovery_offline
  become: true
  block:
    - name: Prepare the host, once a run
      when: discovery_devices is not defined
      block:
        - name: Wait for a server that has just booted
          ansible.builtin.wait_for_connection:
            timeout: "{{ accel_boot_timeout | default(900, true) }}"
          when: provision_boot.step | default("keep") != "keep"

        - name: Read the host's name and package manager
          ansible.builtin.setup:
            gather_subset: ["!all", "!min", platform, pkg_mgr]

        - name: Install pyudev
          ansible.builtin.package:
            name: python3-pyudev
          register: discovery_pyudev

    - name: Match each declaration
      when: not (ansible_check_mode and discovery_pyudev is changed)
      block:
        - name: List the devices
          acme.accel.pci_info:
            matches: "{{ accel_devices | default([], true) | map(attribute='match') | list }}"
            guests: "{{ not compute_node_asks_host_alone | default(false) }}"
          register: discovery_scan

        - name: Check that they are what the inventory expects
          ansible.builtin.fail:
            msg: "{{ inventory_hostname }}: {{ __discovery_selection.problems | join('\n') }}"
          when: __discovery_selection.problems | length > 0 and not __discovery_lenient

        - name: Keep them for the roles that follow
          ansible.builtin.set_fact:
            discovery_devices: "{{ __discovery_selection.devices }}"
