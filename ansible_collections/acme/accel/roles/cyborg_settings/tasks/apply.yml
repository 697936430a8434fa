---
- name: Read and check the settings
  ansible.builtin.import_tasks: main.yml

- name: Give cyborg-agent a drop-in
  when: not __cyborg_settings_kolla
  become: true
  block:
    - name: Make the directory for drop-ins
      ansible.builtin.file:
        path: "{{ __cyborg_settings_directory }}"
        state: directory
        mode: "0755"
      when: not cyborg_settings_found.has_config_dir

    - name: Write the agent's settings
      ansible.builtin.copy:
        content: "{{ __cyborg_settings_new.text }}"
        dest: "{{ __cyborg_settings_file }}"
        mode: "0644"
      register: cyborg_settings_drop_in

    # Not a handler: if the last run was killed before its restart, Placement shows it, and this one makes up for it.
    - name: Restart cyborg-agent
      ansible.builtin.systemd_service:
        name: "{{ __cyborg_settings_service }}"
        state: restarted
      when: (cyborg_settings_drop_in is changed or cyborg_settings_stale) and not ansible_check_mode

- name: Give kolla an override
  when: __cyborg_settings_kolla
  block:
    # The file is the operator's, and keeps its mode.
    - name: Write the agent's settings for kolla  # noqa: risky-file-permissions
      ansible.builtin.blockinfile:
        path: "{{ __cyborg_settings_file }}"
        block: "{{ __cyborg_settings_new.text }}"
        marker: "# {mark} acme.accel"
        create: true
      delegate_to: "{{ __cyborg_settings_deploy_host }}"
      become: false
      diff: false
      register: cyborg_settings_override

    - name: Leave the rest until kolla has deployed them
      when: cyborg_settings_override is changed or cyborg_settings_stale
      block:
        - name: Say what to do next
          ansible.builtin.debug:
            msg: >-
              {{ inventory_hostname }}: its settings are in {{ __cyborg_settings_file }}.
              Run `kolla-ansible reconfigure --tags cyborg --limit {{ __cyborg_settings_kolla_name }}`, and then
              acme.accel.{{ cyborg_settings_playbook }} again.

        - name: End here
          ansible.builtin.meta: end_host
