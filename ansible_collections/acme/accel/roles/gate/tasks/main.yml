---
- name: Bring up the cards
  ansible.builtin.import_role:
    name: acme.accel.provision
    tasks_from: for_hook.yml
