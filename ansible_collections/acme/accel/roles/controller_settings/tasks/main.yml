---
- name: Write and apply the settings
  become: true
  block:
    - name: Make the directory for drop-ins
      ansible.builtin.file:
        path: "{{ controller_settings_file | dirname }}"
        state: directory
        mode: "0755"
      when: not controller_settings_has_directory

    - name: Write the drop-in
      ansible.builtin.copy:
        content: "{{ controller_settings_text }}"
        dest: "{{ controller_settings_file }}"
        mode: "0644"
      register: controller_settings_drop_in

    # Not a handler, which a killed run would lose.
    - name: See whether the services have been restarted with it
      ansible.builtin.copy:
        content: "{{ controller_settings_text }}"
        dest: "{{ controller_settings_file }}.applied"
        mode: "0644"
      check_mode: true
      diff: false
      register: controller_settings_receipt

    - name: Apply it
      when: (controller_settings_drop_in is changed or controller_settings_receipt is changed) and not ansible_check_mode
      block:
        - name: Read the host's package manager
          ansible.builtin.setup:
            gather_subset: ["!all", "!min", pkg_mgr]

        - name: Restart Nova's services
          ansible.builtin.systemd_service:
            name: "{{ item }}"
            state: restarted
          loop: "{{ __controller_settings_units }}"

        - name: Check that they have started, before the next controller's turn
          ansible.builtin.import_role:
            name: acme.accel.nova_settings
            tasks_from: stays_up.yml
          vars:
            nova_settings_units: "{{ __controller_settings_units }}"

        - name: Record that
          ansible.builtin.copy:
            content: "{{ controller_settings_text }}"
            dest: "{{ controller_settings_file }}.applied"
            mode: "0644"
          diff: false
