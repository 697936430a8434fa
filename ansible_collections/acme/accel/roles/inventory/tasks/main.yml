---
- name: Check the inventory
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ __inventory_problems | join('\n') }}"
  when: __inventory_problems | length > 0
  vars:
    __inventory_names: "{{ query('ansible.builtin.varnames', '^accel_') }}"
    __inventory_problems: >-
      {{ dict(__inventory_names | zip(query('ansible.builtin.vars', *__inventory_names))) | acme.accel.inventory_problems }}
