---
- name: Scrub again, hold or rebaseline the devices
  hosts: accel_servers
  gather_facts: false
  roles:
    - role: acme.accel.result
      result_of: scrub
      result_outcome: unfinished
    - acme.accel.scrub
    - role: acme.accel.result
      result_of: scrub
      result_outcome: done
