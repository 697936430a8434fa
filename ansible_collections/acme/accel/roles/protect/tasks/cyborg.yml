---
# First, because Cyborg makes each provider open.
- name: Enrol Cyborg's devices, and see that libvirt calls the hook that refuses them
  acme.accel.scrub:
    devices: "{{ compute_node_cyborg_devices }}"
    hypervisor: "{{ compute_node_tree.hypervisor }}"
    enrolled_before: "{{ off_host_enrolled_before }}"
    wait: false

- name: Tell Cyborg of its devices
  module_defaults:
    acme.accel.device_providers:
      cloud: "{{ accel_cloud }}"
      hypervisor: "{{ compute_node_tree.hypervisor }}"
      devices: "{{ discovery_devices }}"
      flat_classes: "{{ accel_flat_classes | default(omit) }}"
  block:
    - name: Check that no device would leave its guest, or have two owners
      acme.accel.device_providers:
        state: present
      delegate_to: localhost
      become: false
      check_mode: true
      diff: false
      changed_when: false

    - name: Give the agent its settings
      ansible.builtin.import_role:
        name: acme.accel.cyborg_settings
        tasks_from: apply.yml
      vars:
        cyborg_settings_stale: "{{ __protect_unreported | length > 0 }}"
        cyborg_settings_playbook: site

    - name: Close each provider as Cyborg makes it, and have it join Cyborg's aggregate
      acme.accel.device_providers:
        state: "{{ item }}"
      loop: [gated, present]
      delegate_to: localhost
      become: false
