---
- name: Bring up the cards of each paused BareMetalHost, and release it
  hosts: accel_servers
  gather_facts: false
  strategy: host_pinned
  roles:
    - role: acme.accel.result
      result_of: metal3_hook
      result_outcome: unfinished
    - acme.accel.metal3_hook
