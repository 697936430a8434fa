---
- name: Register the devices that Nova owns
  when: compute_node_ready and compute_node_uses_nova
  module_defaults:
    acme.accel.device_providers:
      cloud: "{{ accel_cloud }}"
      hypervisor: "{{ compute_node_tree.hypervisor }}"
      devices: "{{ __register_through_pci }}"
  block:
    - name: Check that shared devices have been split
      ansible.builtin.fail:
        msg: >-
          {{ inventory_hostname }}: {{ item }} has none of its virtual functions yet. Run acme.accel.passthrough.
      loop: "{{ compute_node_nova_devices | selectattr('virtual_functions') | rejectattr('parts') | map(attribute='address') | list }}"
      when: not ansible_check_mode

    # Otherwise Nova would know a device that no hook guards.
    - name: Check that protect could enrol the devices
      acme.accel.scrub:
        devices: "{{ compute_node_nova_devices }}"
        hypervisor: "{{ compute_node_tree.hypervisor }}"
        wait: false
      become: true
      check_mode: true
      diff: false
      changed_when: false

    # Before Nova hears of a device: a provider that Nova makes itself is born open.
    - name: Make a closed provider for each device
      acme.accel.device_providers:
        state: present
      delegate_to: localhost
      become: false
      register: register_providers

    - name: Write Nova's PCI settings
      ansible.builtin.template:
        src: acme-accel.conf
        dest: "{{ accel_nova_config_dir | default('/etc/nova/nova.conf.d', true) }}/"
        mode: "0644"
      become: true
      register: register_config

    # Not a handler: if the last run was killed before its restart, Placement shows it, and this one makes up for it.
    - name: Have Nova adopt the providers
      when:
        - register_config is changed or not register_providers.adopted
        - not ansible_check_mode
      block:
        - name: Restart nova-compute
          ansible.builtin.systemd_service:
            name: "{{ accel_nova_service | default(__register_service, true) }}"
            state: restarted
          become: true

        - name: Wait until Nova reports them
          acme.accel.device_providers:
            state: adopted
          delegate_to: localhost
          become: false
