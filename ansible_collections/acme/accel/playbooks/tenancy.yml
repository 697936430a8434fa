---
- name: Have Nova enforce Keystone's limits, one controller at a time
  hosts: accel_controllers
  gather_facts: false
  serial: 1
  roles:
    - acme.accel.quota_driver

- name: Set the quotas and the flavors
  hosts: accel_controllers:accel_servers
  gather_facts: false
  roles:
    - acme.accel.tenancy
