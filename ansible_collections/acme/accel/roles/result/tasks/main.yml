---
# AWX merges its slices' artifacts by their top-level keys alone, so each server has one of its own.
- name: Note the outcome
  ansible.builtin.set_stats:
    data: "{{ {__result_key: {'server': inventory_hostname, 'outcome': result_outcome} | combine(result_details | default({}))} }}"
    aggregate: false
  vars:
    # The key becomes a variable of later jobs. It must be a valid name, and gpu-1 must not collide with gpu_1.
    __result_name: "{{ inventory_hostname | regex_replace('[^A-Za-z0-9_]', '_') }}"
    __result_key: >-
      acme_accel_{{ result_of }}_{{ __result_name }}{{
        '' if __result_name == inventory_hostname else '_' ~ (inventory_hostname | hash('sha256'))[:8] }}
