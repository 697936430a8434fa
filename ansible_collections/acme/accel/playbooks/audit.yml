---
- name: Audit the devices
  hosts: accel_servers
  gather_facts: false
  roles:
    - role: acme.accel.result
      result_of: audit
      result_outcome: unfinished
    - acme.accel.audit
