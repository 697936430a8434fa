---
- name: Check the inventory  # noqa: var-naming[no-role-prefix]
  acme.accel.check_inventory:
  vars:
    # A mistake on the BareMetalHost itself is reported there, once it is held.
    accel_source_problem: ""

- name: Bring up the cards behind Metal3's gate
  delegate_to: localhost
  become: false
  module_defaults:
    acme.accel.metal3_gate:
      kubeconfig: "{{ __metal3_hook_cluster.kubeconfig | default(omit) }}"
      context: "{{ __metal3_hook_cluster.context | default(omit) }}"
      host: "{{ __metal3_hook_cluster.host | default(omit) }}"
      api_key: "{{ __metal3_hook_cluster.api_key | default(omit) }}"
      ca_cert: "{{ __metal3_hook_cluster.ca_cert | default(omit) }}"
      validate_certs: "{{ __metal3_hook_cluster.validate_certs | default(omit) }}"
      namespace: "{{ __metal3_hook_namespace }}"
      name: "{{ __metal3_hook_name }}"
      server: "{{ inventory_hostname }}"
      cards: "{{ accel_nested | default([], true) }}"
      holder: "{{ gate_holder }}"
  block:
    - name: Hold the host
      acme.accel.metal3_gate:
        state: held
        rearm: "{{ accel_rearm | default([], true) }}"
        retry_after: "{{ accel_retry_after | default(omit, true) }}"
        lease_per_card: "{{ gate_lease_per_card }}"
      register: metal3_hook_hold

    - name: Work on the host
      when: metal3_hook_hold.held
      block:
        - name: Read its BMCs and their Secrets
          ansible.builtin.set_fact:
            __metal3_hook_found: "{{ lookup('acme.accel.metal3_bmcs', __metal3_hook_namespace, __metal3_hook_name, __metal3_hook_cluster) }}"
          no_log: true

        - name: Check that they could be read
          ansible.builtin.fail:
            msg: "{{ inventory_hostname }}: {{ __metal3_hook_found.problem }}"
          when: __metal3_hook_found.problem is defined

        - name: Use them in place of the inventory's  # noqa: var-naming[no-role-prefix]
          ansible.builtin.set_fact:
            accel_bmc: "{{ __metal3_hook_found.bmc | combine({'serial': accel_bmc.serial | default(omit)}) }}"
            accel_nested: "{{ accel_nested | default([], true) if __metal3_hook_found.cards is none else __metal3_hook_found.cards }}"
          no_log: true

        - name: Bring up its cards
          ansible.builtin.import_role:
            name: acme.accel.gate

        - name: Label it, and lift the pause
          acme.accel.metal3_gate:
            state: released
            results: "{{ provision_cards }}"
            devices: "{{ provision_brought_up.devices | default([]) }}"
          when: not ansible_check_mode
      rescue:
        - name: Keep it paused, with the reason
          acme.accel.metal3_gate:
            state: failed
            reason: "{{ gate_failure }}"
          register: metal3_hook_failure

- name: Report
  ansible.builtin.import_role:
    name: acme.accel.gate
    tasks_from: report.yml
  vars:
    gate_hook: metal3_hook
    gate_left_because: "{{ metal3_hook_hold.reason | default('') }}"
    gate_failed_because: "{{ gate_failure if metal3_hook_failure is defined else '' }}"
