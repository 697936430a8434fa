---
- name: Audit the devices
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.audit
