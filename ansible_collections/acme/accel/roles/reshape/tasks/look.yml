---
- name: See which guest has which device
  acme.accel.pci_info:
    matches: "{{ accel_devices | map(attribute='match') | list }}"
    guests: true
  become: true
  register: reshape_scan
