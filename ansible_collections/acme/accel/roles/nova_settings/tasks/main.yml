---
- name: Read what Nova has
  ansible.builtin.import_tasks: read.yml

- name: Check that nova-compute would start, and that no line of yours overlaps ours
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ nova_settings_problems | join('\n') }}"
  when: nova_settings_problems | length > 0
