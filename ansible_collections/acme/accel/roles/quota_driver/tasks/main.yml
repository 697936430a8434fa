---
- name: Look at the controller
  when: __quota_driver_is_wanted or accel_flavors | default([], true) | length > 0
  block:
    - name: Check that the cloud is declared
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }}: accel_cloud is not set. Set it for the group accel_controllers too."
      when: accel_cloud | default('', true) | length == 0

    # kolla's API runs under a web server, but its conductor gets the same settings from us.
    - name: Read Nova's settings
      acme.accel.nova_info:
        program: "{{ 'nova-conductor' if __quota_driver_kolla else 'nova-api' }}"
        config_dir: "{{ __quota_driver_directory }}"
      become: true
      register: quota_driver_found

    - name: Keep what they say
      ansible.builtin.set_fact:
        quota_driver_plan: "{{ quota_driver_found.settings | acme.accel.nova_quota_settings(file=__quota_driver_file) }}"

- name: Check that limits would be enforced
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ quota_driver_plan.problems | join('\n') }}"
  when: __quota_driver_is_wanted and quota_driver_plan.problems | length > 0

- name: Change the driver, unless you have
  ansible.builtin.include_tasks: change.yml
  when: __quota_driver_is_wanted and not quota_driver_plan.is_theirs
