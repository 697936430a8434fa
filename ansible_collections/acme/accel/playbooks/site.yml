---
- name: Provision
  ansible.builtin.import_playbook: provision.yml

- name: Passthrough
  ansible.builtin.import_playbook: passthrough.yml

- name: Register
  ansible.builtin.import_playbook: register.yml

- name: Protect
  ansible.builtin.import_playbook: protect.yml
  vars:
    protect_may_be_early: true
