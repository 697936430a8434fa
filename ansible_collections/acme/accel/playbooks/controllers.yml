---
- name: Read every compute host's PCI settings
  hosts: accel_servers:accel_computes
  gather_facts: false
  roles:
    - acme.accel.pci_survey

- name: Schedule devices in Placement, one controller at a time
  hosts: accel_controllers
  gather_facts: false
  serial: 1
  roles:
    - acme.accel.controllers
