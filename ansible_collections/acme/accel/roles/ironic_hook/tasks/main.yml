---
- name: Bring up the cards behind Ironic's gate
  when: accel_nested | default([], true) | length > 0
  delegate_to: localhost
  become: false
  module_defaults:
    acme.accel.ironic_gate:
      cloud: "{{ accel_ironic_cloud | default(accel_cloud | default('', true), true) | default(omit, true) }}"
      node: "{{ accel_ironic_node | default(inventory_hostname, true) }}"
      server: "{{ inventory_hostname }}"
      cards: "{{ accel_nested | default([], true) }}"
      erase: "{{ accel_erase | default([], true) }}"
      holder: "{{ gate_holder }}"
  block:
    - name: Hold the node
      acme.accel.ironic_gate:
        state: held
        bmc_address: "{{ accel_bmc.address }}"
        interrupt: "{{ accel_interrupt | default([], true) }}"
        rearm: "{{ accel_rearm | default([], true) }}"
        retry_after: "{{ accel_retry_after | default(omit, true) }}"
        lease_per_card: "{{ gate_lease_per_card }}"
      register: ironic_hook_hold

    - name: Work on the node
      when: ironic_hook_hold.held
      block:
        - name: Bring up its cards
          ansible.builtin.import_role:
            name: acme.accel.gate

        - name: Record them, and provide it
          acme.accel.ironic_gate:
            state: released
            results: "{{ provision_cards }}"
            children: "{{ accel_ironic_children | default(false, true) }}"
          when: not ansible_check_mode
      rescue:
        - name: Keep it in maintenance, with the reason
          acme.accel.ironic_gate:
            state: failed
            reason: "{{ gate_failure }}"
          register: ironic_hook_failure

- name: Report
  ansible.builtin.import_role:
    name: acme.accel.gate
    tasks_from: report.yml
  vars:
    gate_hook: ironic_hook
    gate_left_because: "{{ ironic_hook_hold.reason | default('') if ironic_hook_hold is not skipped else 'it has no cards' }}"
    gate_failed_because: "{{ gate_failure if ironic_hook_failure is defined else '' }}"
