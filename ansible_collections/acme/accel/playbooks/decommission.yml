---
- name: Take devices out of service
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.decommission
