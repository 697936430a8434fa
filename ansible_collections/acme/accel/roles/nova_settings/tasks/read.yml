---
- name: Read Nova's version and settings
  acme.accel.nova_info:
    config_dir: "{{ __nova_settings_directory }}"
  become: true
  register: nova_settings_found

- name: Read kolla's overrides
  acme.accel.nova_info:
    files: "{{ __nova_settings_overrides }}"
  delegate_to: "{{ __nova_settings_deploy_host }}"
  become: false
  register: nova_settings_in_kolla
  when: nova_settings_kolla
