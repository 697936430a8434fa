---
- name: Check the whole inventory, and the consent
  hosts: accel_servers
  gather_facts: false
  roles:
    - role: acme.accel.result
      result_of: check
      result_outcome: unfinished
    - acme.accel.check
    - role: acme.accel.result
      result_of: check
      result_outcome: done
      result_details:
        fingerprint: "{{ check_passed.fingerprint }}"
