---
__quota_driver_kolla: "{{ accel_kolla_config_dir | default('', true) | trim | length > 0 }}"
__quota_driver_directory: "{{ accel_nova_config_dir | default('/etc/nova/nova.conf.d', true) | trim | normpath }}"
__quota_driver_file: "{{ __quota_driver_directory }}/acme-accel-quota.conf"
__quota_driver_is_wanted: "{{ accel_quotas | default([], true) | length > 0 }}"
