---
- name: Read the host's package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]

- name: Read the API's settings
  acme.accel.nova_info:
    program: nova-api
    config_dir: "{{ __controllers_directory }}"
  become: true
  register: controllers_found

- name: Write and apply the new ones
  become: true
  vars:
    __controllers_new: >-
      {{ __controllers_hosts | acme.accel.nova_controller_settings(
           cloud=controllers_cloud, settings=controllers_found.settings, file=__controllers_drop_in, kolla=false) }}
    __controllers_receipt:
      content: "{{ __controllers_new.text }}"
      dest: "{{ __controllers_drop_in }}.applied"
  block:
    - name: Check that the whole cloud is ready
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ __controllers_new.problems | join('\n') }}"
      when: __controllers_new.problems | length > 0

    - name: Make the directory for drop-ins
      ansible.builtin.file:
        path: "{{ __controllers_directory }}"
        state: directory
        mode: "0755"
      when: not controllers_found.has_config_dir

    - name: Write the controller's PCI settings
      ansible.builtin.copy:
        content: "{{ __controllers_new.text }}"
        dest: "{{ __controllers_drop_in }}"
        mode: "0644"
      register: controllers_drop_in

    # Not a handler, which a killed run would lose.
    - name: See whether the services have been restarted with them
      ansible.builtin.copy:
        content: "{{ __controllers_receipt.content }}"
        dest: "{{ __controllers_receipt.dest }}"
        mode: "0644"
      check_mode: true
      diff: false
      register: controllers_receipt

    - name: Apply them
      when: (controllers_drop_in is changed or controllers_receipt is changed) and not ansible_check_mode
      block:
        - name: Restart Nova's services
          ansible.builtin.systemd_service:
            name: "{{ item }}"
            state: restarted
          loop: "{{ __controllers_units }}"

        - name: Check that they have started, before the next controller's turn
          ansible.builtin.import_role:
            name: acme.accel.nova_settings
            tasks_from: stays_up.yml
          vars:
            nova_settings_units: "{{ __controllers_units }}"

        - name: Record that
          ansible.builtin.copy:
            content: "{{ __controllers_receipt.content }}"
            dest: "{{ __controllers_receipt.dest }}"
            mode: "0644"
          diff: false
