---
- name: Check the inventory, and ask every BMC which system it is
  acme.accel.check_bmc:
    everyone: true
  register: check_passed
