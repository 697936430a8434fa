---
- name: Register the devices in Placement, closed
  hosts: accel_servers
  gather_facts: false
  roles:
    - role: acme.accel.result
      result_of: register
      result_outcome: unfinished
    - acme.accel.register
    - role: acme.accel.result
      result_of: register
      result_outcome: done
