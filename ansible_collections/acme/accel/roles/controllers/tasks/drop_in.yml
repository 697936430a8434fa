---
- name: Read the API's settings
  acme.accel.nova_info:
    program: nova-api
    config_dir: "{{ __controllers_directory }}"
  become: true
  register: controllers_found

- name: Work out the new ones
  ansible.builtin.set_fact:
    controllers_new: >-
      {{ __controllers_hosts | acme.accel.nova_controller_settings(
           cloud=controllers_cloud, settings=controllers_found.settings, file=__controllers_drop_in, kolla=false) }}

- name: Check that the whole cloud is ready
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ controllers_new.problems | join('\n') }}"
  when: controllers_new.problems | length > 0

- name: Give the controller its PCI settings
  ansible.builtin.import_role:
    name: acme.accel.controller_settings
  vars:
    controller_settings_file: "{{ __controllers_drop_in }}"
    controller_settings_text: "{{ controllers_new.text }}"
    controller_settings_has_directory: "{{ controllers_found.has_config_dir }}"
