---
- name: Write an override for each service
  delegate_to: "{{ __controllers_deploy_host }}"
  become: false
  vars:
    __controllers_files: >-
      {{ [accel_kolla_config_dir | trim] | product(['global.conf', 'nova.conf', 'nova/' ~ __controllers_program ~ '.conf'])
         | map('path_join') | list }}
    __controllers_program: "{{ item.item | default(item) }}"
    __controllers_new: >-
      {{ __controllers_hosts | acme.accel.nova_controller_settings(
           cloud=controllers_cloud, settings=item.settings, file=__controllers_files[-1], kolla=true) }}
  block:
    - name: Read kolla's overrides
      acme.accel.nova_info:
        files: "{{ __controllers_files }}"
      loop: "{{ __controllers_programs }}"
      register: controllers_in_kolla

    - name: Check that the whole cloud is ready
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: {{ __controllers_new.problems | join('\n') }}"
      when: __controllers_new.problems | length > 0
      loop: "{{ controllers_in_kolla.results }}"
      loop_control:
        label: "{{ item.item }}"
        break_when: __controllers_new.problems | length > 0

    # The file is the operator's, and keeps its mode.
    - name: Write the controllers' PCI settings for kolla  # noqa: risky-file-permissions
      ansible.builtin.blockinfile:
        path: "{{ __controllers_files[-1] }}"
        block: "{{ __controllers_new.text }}"
        marker: "# {mark} acme.accel"
        create: true
      diff: false
      loop: "{{ controllers_in_kolla.results }}"
      loop_control:
        label: "{{ item.item }}"

- name: Say what to do next
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }}: run `kolla-ansible reconfigure --tags nova`, unless it has these overrides already."
