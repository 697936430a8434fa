---
- name: Gate, scrub and open the devices
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.protect
