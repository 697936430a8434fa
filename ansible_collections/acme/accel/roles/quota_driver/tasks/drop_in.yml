---
- name: Give the controller the driver
  vars:
    controller_settings_file: "{{ __quota_driver_file }}"
  block:
    - name: Write and apply the settings
      ansible.builtin.import_role:
        name: acme.accel.controller_settings
      vars:
        controller_settings_text: "{{ quota_driver_new.text }}"
        controller_settings_has_directory: "{{ quota_driver_found.has_config_dir }}"

    # Nova starts even if it cannot read its limits, and then fails every boot.
    - name: Check that Nova still answers for its quotas
      acme.accel.unified_limits:
        cloud: "{{ accel_cloud }}"
      delegate_to: localhost
      become: false
      when: controller_settings_receipt is changed and not ansible_check_mode
  rescue:
    - name: Keep the reason
      ansible.builtin.set_fact:
        quota_driver_failure: "{{ ansible_failed_result.msg | default('a task failed.') }}"

    # Not once Keystone's limits have been in force: Nova's own would be out of date.
    - name: Give it back the driver that it had
      ansible.builtin.include_role:
        name: acme.accel.controller_settings
      vars:
        controller_settings_text: "# Emptied by acme.accel, because Nova did not work with unified limits.\n"
        controller_settings_has_directory: true
      when: not quota_driver_limits.in_force

    - name: Stop
      ansible.builtin.fail:
        msg: >-
          {{ inventory_hostname }}: Nova does not work with the unified limits driver: {{ quota_driver_failure }}
          {{ '' if quota_driver_limits.in_force else 'The controller has its old driver again.' }}
