---
# systemd reports a restart as done before Nova has read its settings.
- name: Give Nova time to read its settings
  ansible.builtin.wait_for:
    timeout: 20

- name: See whether it is still running
  ansible.builtin.systemd_service:
    name: "{{ item }}"
  loop: "{{ nova_settings_units }}"
  register: nova_settings_unit

- name: Check that it is
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: {{ __nova_settings_down | join(' and ') }} did not stay up with the new settings.
      See its log, put that right, and run again.
  vars:
    __nova_settings_down: "{{ nova_settings_unit.results | rejectattr('status.ActiveState', 'eq', 'active') | map(attribute='item') | list }}"
  when: __nova_settings_down | length > 0
