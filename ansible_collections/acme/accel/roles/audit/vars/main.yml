---
__audit_has_devices: "{{ accel_devices | default([], true) | length > 0 }}"
__audit_directory: "{{ accel_audit_dir | default(lookup('ansible.builtin.env', 'PWD'), true) | trim | expanduser | realpath }}"
__audit_servers: "{{ ansible_play_hosts_all | map('extract', hostvars, 'audit_server') | map('default', none) | list }}"
__audit_cloud: >-
  {{ accel_cloud | default('', true)
     or ansible_play_hosts_all | map('extract', hostvars, 'accel_cloud') | map('default', '') | select | first | default('') }}
__audit_name: "{{ accel_hypervisor | default(ansible_facts.fqdn | default(inventory_hostname), true) }}"
# The full names are those of the first server's cloud.
__audit_full_name: >-
  {{ audit_names.full_names[__audit_name] | default('') if hostvars[ansible_play_batch[0]].accel_cloud | default('') == accel_cloud else '' }}
