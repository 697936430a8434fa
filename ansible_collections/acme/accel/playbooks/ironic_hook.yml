---
- name: Hold each node in Ironic, bring up its cards, and provide it
  hosts: accel_servers
  gather_facts: false
  strategy: host_pinned
  roles:
    - role: acme.accel.result
      result_of: ironic_hook
      result_outcome: unfinished
    - acme.accel.ironic_hook
