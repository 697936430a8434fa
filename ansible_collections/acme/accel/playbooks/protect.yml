---
- name: Gate, scrub and open the devices
  hosts: accel_servers
  gather_facts: false
  roles:
    - role: acme.accel.result
      result_of: protect
      result_outcome: unfinished
    - acme.accel.protect
    - role: acme.accel.result
      result_of: protect
      result_outcome: done
