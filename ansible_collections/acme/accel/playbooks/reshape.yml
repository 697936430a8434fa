---
- name: Give each device a provider of its own, with guests running
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.reshape
