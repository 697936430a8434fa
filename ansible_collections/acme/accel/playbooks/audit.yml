---
- name: Audit the devices
  hosts: accel_servers
  gather_facts: false
  vars:
    __inventory_only_reads: true
  roles:
    - role: acme.accel.result
      result_of: audit
      result_outcome: unfinished
    - acme.accel.audit
