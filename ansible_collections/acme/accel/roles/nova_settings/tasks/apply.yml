---
- name: Give nova-compute a drop-in
  when: not nova_settings_kolla
  become: true
  block:
    - name: Make the directory for drop-ins
      ansible.builtin.file:
        path: "{{ __nova_settings_directory }}"
        state: directory
        mode: "0755"
      when: not nova_settings_found.has_config_dir

    - name: Make the directory for provider configurations
      ansible.builtin.file:
        path: "{{ nova_settings_found.provider_config_dir.path }}"
        state: directory
        mode: "0755"
      when: not nova_settings_found.provider_config_dir.exists and __nova_settings_new.provider_config is not none

    # First, so that a restart between the two files takes no provider's trait away.
    - name: Give each provider its alias's trait, by UUID
      ansible.builtin.copy:
        content: "{{ __nova_settings_new.provider_config.text }}"
        dest: "{{ __nova_settings_new.provider_config.file }}"
        mode: "0644"
      when: __nova_settings_new.provider_config is not none

    - name: Write Nova's PCI settings
      ansible.builtin.copy:
        content: "{{ __nova_settings_new.text }}"
        dest: "{{ __nova_settings_file }}"
        mode: "0644"
      register: nova_settings_drop_in

    # Not a handler: if the last run was killed before its restart, Placement shows it, and this one makes up for it.
    - name: Restart nova-compute
      ansible.builtin.systemd_service:
        name: "{{ __nova_settings_service }}"
        state: restarted
      when: (nova_settings_drop_in is changed or nova_settings_stale) and not ansible_check_mode

    # Otherwise the caller waits for what Nova then does in Placement.
    - name: Check that it has started
      ansible.builtin.include_tasks: stays_up.yml
      vars:
        nova_settings_units: ["{{ __nova_settings_service }}"]
      when: nova_settings_drop_in is changed and not nova_settings_stale and not ansible_check_mode

- name: Give kolla an override
  when: nova_settings_kolla
  block:
    # The file is the operator's, and keeps its mode.
    - name: Write Nova's PCI settings for kolla  # noqa: risky-file-permissions
      ansible.builtin.blockinfile:
        path: "{{ __nova_settings_file }}"
        block: "{{ __nova_settings_new.text }}"
        marker: "# {mark} acme.accel"
        create: true
      delegate_to: "{{ __nova_settings_deploy_host }}"
      become: false
      diff: false
      register: nova_settings_override

    - name: Leave the rest until kolla has deployed them
      when: nova_settings_override is changed or not __nova_settings_new.deployed or nova_settings_by_hand | default('') | length > 0
      block:
        - name: Say what to do next
          ansible.builtin.debug:
            msg: >-
              {{ inventory_hostname }}: its settings are in {{ __nova_settings_file }}. {{ nova_settings_by_hand | default('') }}
              Run `kolla-ansible reconfigure --tags nova --limit {{ __nova_settings_kolla_name }}`, and then
              acme.accel.{{ nova_settings_playbook }} again.

        - name: Have later plays pass this host over
          ansible.builtin.set_fact:
            nova_settings_awaits_kolla: true

        - name: End here
          ansible.builtin.meta: end_host
