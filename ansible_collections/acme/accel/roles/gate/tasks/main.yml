---
- name: Bring up the cards
  ansible.builtin.import_role:
    name: acme.accel.provision
  vars:
    provision_for_hook: true
