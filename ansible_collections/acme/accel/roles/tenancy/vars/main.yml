---
__tenancy_controllers: "{{ groups.accel_controllers | default([]) | map('extract', hostvars) | selectattr('quota_driver_plan', 'defined') | list }}"
__tenancy_awaits_kolla: "{{ __tenancy_controllers | selectattr('quota_driver_awaits_kolla', 'defined') | list | length > 0 }}"
__tenancy_declared: "{{ accel_quotas | default([], true) + accel_flavors | default([], true) }}"
