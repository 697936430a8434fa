---
- name: Register the devices
  when: compute_node_ready and compute_node_tree.hypervisor | default(none) is not none
  module_defaults:
    acme.accel.device_providers:
      cloud: "{{ accel_cloud }}"
      hypervisor: "{{ compute_node_tree.hypervisor }}"
      devices: "{{ discovery_devices }}"
      by_uuid: "{{ not nova_settings_kolla }}"
      flat_classes: "{{ accel_flat_classes | default(omit) }}"
  block:
    - name: Check that the owners could be given their devices
      ansible.builtin.import_tasks: check.yml

    - name: Check what Placement has
      acme.accel.device_providers:
        state: present
      delegate_to: localhost
      become: false
      check_mode: true
      diff: false
      changed_when: false
      register: register_plan

    - name: Check Nova's settings
      ansible.builtin.import_role:
        name: acme.accel.nova_settings
      vars:
        nova_settings_classes: "{{ register_plan.resource_classes }}"
        nova_settings_uuids: "{{ register_plan.uuids }}"
      when: __register_configures_nova

    # Only checked: Cyborg's providers are born open, so it hears of a device from protect, once the hook guards that.
    - name: Check Cyborg's settings
      ansible.builtin.include_role:
        name: acme.accel.cyborg_settings
      when: compute_node_cyborg_devices | length > 0

    # Before Nova hears of a device: a provider that Nova makes itself is born open.
    - name: Make a closed provider for each device
      acme.accel.device_providers:
        state: present
      delegate_to: localhost
      become: false
      register: register_providers
      when: register_plan.pending

    - name: Give Nova its settings
      ansible.builtin.import_role:
        name: acme.accel.nova_settings
        tasks_from: apply.yml
      vars:
        nova_settings_classes: "{{ register_providers.resource_classes | default(register_plan.resource_classes) }}"
        nova_settings_uuids: "{{ register_providers.uuids | default(register_plan.uuids) }}"
        nova_settings_stale: "{{ not register_plan.adopted }}"
        nova_settings_playbook: site
      when: __register_configures_nova

    - name: Wait until Nova has adopted the providers
      acme.accel.device_providers:
        state: adopted
      delegate_to: localhost
      become: false
      when: not register_plan.adopted and not ansible_check_mode
