---
- name: Bring up each server's cards, and then the server
  hosts: accel_servers
  gather_facts: false
  # No server waits for another.
  strategy: host_pinned
  roles:
    - role: acme.accel.result
      result_of: provision
      result_outcome: unfinished
    - acme.accel.provision
    - role: acme.accel.result
      result_of: provision
      result_outcome: done
      result_details: {cards: "{{ provision_cards }}"}
