---
- name: Read the host's name
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", platform]

- name: Read Nova's settings, and the devices that they could match
  acme.accel.nova_info:
    config_dir: "{{ accel_nova_config_dir | default(omit, true) }}"
  become: true
  register: pci_survey_nova

- name: Keep them for the controllers
  ansible.builtin.set_fact:
    pci_survey_host:
      name: "{{ accel_hypervisor | default(ansible_facts.fqdn, true) }}"
      settings: "{{ pci_survey_nova.settings }}"
      functions: "{{ pci_survey_nova.functions }}"
