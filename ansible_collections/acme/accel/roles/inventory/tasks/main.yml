---
- name: Check the inventory
  acme.accel.check_inventory:
