---
- name: Scrub again, hold or rebaseline the devices
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.scrub
