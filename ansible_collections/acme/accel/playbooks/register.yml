---
- name: Register the devices in Placement, closed
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.register
