---
- name: Read the agent's settings
  acme.accel.cyborg_info:
    config_dir: "{{ __cyborg_settings_directory }}"
  become: true
  register: cyborg_settings_found

- name: Read kolla's overrides
  acme.accel.cyborg_info:
    files: "{{ __cyborg_settings_overrides }}"
  delegate_to: "{{ __cyborg_settings_deploy_host }}"
  become: false
  register: cyborg_settings_in_kolla
  when: __cyborg_settings_kolla

- name: Read Nova's settings
  acme.accel.nova_info:
    config_dir: "{{ accel_nova_config_dir | default(omit, true) }}"
  become: true
  register: cyborg_settings_nova

- name: Check that Cyborg would get its own devices, and nobody else would
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ __cyborg_settings_new.problems | join('\n') }}"
  when: __cyborg_settings_new.problems | length > 0
