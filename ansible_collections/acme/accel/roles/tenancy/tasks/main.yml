---
- name: Apply the declarations once  # noqa: run-once[task]
  run_once: true
  delegate_to: localhost
  become: false
  block:
    - name: Say that there is nothing to do
      ansible.builtin.debug:
        msg: "{{ inventory_hostname }} has neither accel_quotas nor accel_flavors. Set them for the group `all`."
      when: __tenancy_declared | length == 0

    - name: Check that a controller was read
      ansible.builtin.fail:
        msg: "Nova's settings were not read on any controller. Have the controllers in the group accel_controllers, and in this run."
      when: __tenancy_declared | length > 0 and quota_driver_plan is not defined

    - name: Say what to do next
      ansible.builtin.debug:
        msg: Run `kolla-ansible reconfigure --tags nova`, and then acme.accel.tenancy again.
      when: __tenancy_awaits_kolla

    # First, so that no new flavor is ever without its limit.
    - name: Set the quotas
      acme.accel.accelerator_quota:
        cloud: "{{ accel_cloud }}"
        resource_class: "{{ item.resource_class }}"
        default: "{{ item.default | default(omit) }}"
        projects: "{{ item.projects | default(omit) }}"
        # In check mode Nova has not really been given its driver.
        verify: "{{ not ansible_check_mode or quota_driver_limits.in_force | default(true) }}"
      loop: "{{ accel_quotas | default([], true) }}"
      loop_control:
        label: "{{ item.resource_class }}"
      when: not __tenancy_awaits_kolla
      register: tenancy_quotas

    - name: Give the flavors their devices
      acme.accel.accelerator_flavor:
        cloud: "{{ accel_cloud }}"
        name: "{{ item.name }}"
        devices: "{{ item.devices }}"
        vcpus: "{{ item.vcpus | default(omit) }}"
        ram: "{{ item.ram | default(omit) }}"
        disk: "{{ item.disk | default(omit) }}"
        aliases: "{{ quota_driver_plan.aliases }}"
      loop: "{{ accel_flavors | default([], true) }}"
      loop_control:
        label: "{{ item.name }}"
      when: not __tenancy_awaits_kolla
      register: tenancy_flavors
