---
# By the server's own UUID too, because a name may be another server's in another inventory.
off_host_note: >-
  {{ [__off_host_home, 'acme.accel', 'enrolled', discovery_scan.system_uuid ~ '-' ~ inventory_hostname | urlencode | replace('/', '%2F')]
     | path_join if discovery_scan.system_uuid and not __off_host_forgets else '' }}
off_host_enrolled_before: >-
  {{ discovery_devices | reject('in', compute_node_cloud_devices) | map(attribute='address') | list if __off_host_forgets
     else (lookup('ansible.builtin.file', off_host_note) | from_json).enrolled if off_host_note and off_host_note is file else [] }}

__off_host_home: "{{ lookup('ansible.builtin.config', 'ANSIBLE_HOME') }}"
# An AWX job keeps no file, so nothing can say that a device with no provider is new.
__off_host_forgets: "{{ awx_job_id is defined }}"
