---
- name: Note the outcome
  ansible.builtin.set_stats:
    data: >-
      {{ {inventory_hostname | acme.accel.artifact_key(result_of):
            {'server': inventory_hostname, 'outcome': result_outcome} | combine(result_details | default({}))} }}
    aggregate: false
