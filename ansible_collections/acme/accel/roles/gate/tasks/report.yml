---
- name: Say why the server was left alone
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} was left alone: {{ gate_left_because }}."
  when: gate_left_because | length > 0

- name: Give AWX the outcome
  ansible.builtin.import_role:
    name: acme.accel.result
  vars:
    result_of: "{{ gate_hook }}"
    result_outcome: "{{ 'failed' if gate_failed_because else 'left alone' if gate_left_because else 'done' }}"
    result_details: >-
      {{ {'reason': gate_failed_because or gate_left_because} if gate_failed_because or gate_left_because
         else {'cards': provision_cards} }}

- name: Fail the server
  ansible.builtin.fail:
    msg: "{{ gate_failed_because }}"
  when: gate_failed_because | length > 0
