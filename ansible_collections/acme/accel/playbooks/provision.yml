---
- name: Bring up each server's cards, and then the server
  hosts: accel_servers
  gather_facts: false
  # No server waits for another.
  strategy: host_pinned
  roles:
    - acme.accel.provision
