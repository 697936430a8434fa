---
- name: Copy Nova's own quotas to Keystone, unless it goes by those already
  acme.accel.unified_limits:
    cloud: "{{ accel_cloud }}"
    login: "{{ quota_driver_plan.login | default(omit, true) }}"
  delegate_to: localhost
  become: false
  register: quota_driver_limits

- name: Work out the new settings
  ansible.builtin.set_fact:
    quota_driver_new: >-
      {{ quota_driver_found.settings | acme.accel.nova_quota_settings(file=__quota_driver_file, endpoint_id=quota_driver_limits.endpoint_id) }}

- name: Check that they can be written
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ quota_driver_new.problems | join('\n') }}"
  when: quota_driver_new.problems | length > 0

- name: Give the services a drop-in, or kolla its overrides
  ansible.builtin.include_tasks: "{{ 'kolla.yml' if __quota_driver_kolla else 'drop_in.yml' }}"
