---
# Under `site`, a host that is yet to be deployed has come as far as it can.
- name: Check that the host has what the devices need
  ansible.builtin.fail:
    msg: "{{ compute_node_lacks }} Nothing is protected. Deploy that, or correct accel_hypervisor."
  when: discovery_devices is defined and compute_node_missing | length > 0 and not protect_may_be_early | default(false)

- name: Protect the devices
  when: compute_node_ready
  become: true
  block:
    - name: Give the service its way to Placement
      ansible.builtin.import_tasks: credential.yml
      when: compute_node_cloud_devices | rejectattr('virtual_functions') | list | length > 0

    # The program first: a hook without it would refuse every domain.
    - name: Install accel-scrub
      ansible.builtin.copy:
        src: "{{ lookup('acme.accel.host_program') }}"
        dest: /usr/local/sbin/accel-scrub
        mode: "0755"
      diff: false

    - name: Unpack it for the hook
      ansible.builtin.command: /usr/local/sbin/accel-scrub unpack
      register: protect_unpacking
      changed_when: protect_unpacking.stdout == "unpacked"

    - name: Install the libvirt hook
      ansible.builtin.copy:
        src: acme-accel
        dest: /etc/libvirt/hooks/qemu.d/
        mode: "0755"

    - name: Install the scrub service
      ansible.builtin.template:
        src: accel-scrub.service
        dest: /etc/systemd/system/
        mode: "0644"
      register: protect_unit

    # It restarts itself, between scrubs, when its program or its unit changes.
    - name: Run the scrub service
      ansible.builtin.systemd_service:
        name: accel-scrub
        state: started
        enabled: true
        daemon_reload: "{{ not ansible_check_mode }}"
      when: not (ansible_check_mode and protect_unit is changed)

    - name: Give Cyborg its devices, or take back the last
      ansible.builtin.include_tasks: cyborg.yml
      when: compute_node_cyborg_devices | length > 0 or compute_node_gated_addresses | length > 0

    - name: Have the credential cover the providers that Cyborg has just made
      ansible.builtin.include_tasks: credential.yml
      when: __protect_unreported | length > 0 and protect_has_keystone and not ansible_check_mode

    - name: Enrol the devices, and wait until they are scrubbed and open
      acme.accel.scrub:
        devices: "{{ discovery_devices }}"
        hypervisor: "{{ compute_node_tree.hypervisor | default(omit, true) }}"
        enrolled_before: "{{ off_host_enrolled_before }}"
        server: "{{ inventory_hostname }}"
        erase: "{{ accel_erase | default([], true) }}"
        timeout: "{{ accel_scrub_timeout | default(omit, true) }}"
      register: protect_result
  # Also after a failure, for the devices that did not fail.
  always:
    - name: Keep the baselines off the host
      ansible.builtin.import_role:
        name: acme.accel.off_host
      vars:
        off_host_devices: "{{ protect_result.devices | default([]) }}"
