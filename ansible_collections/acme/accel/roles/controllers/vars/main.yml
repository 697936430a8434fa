---
__controllers_kolla: "{{ accel_kolla_config_dir | default('', true) | trim | length > 0 }}"
__controllers_deploy_host: "{{ accel_kolla_deploy_host | default('localhost', true) }}"
__controllers_directory: "{{ accel_nova_config_dir | default('/etc/nova/nova.conf.d', true) | trim | normpath }}"
__controllers_programs: [nova-conductor, nova-scheduler, nova-api]
__controllers_drop_in: "{{ __controllers_directory }}/acme-accel-controller.conf"
__controllers_computes: "{{ groups.accel_servers | default([]) | union(groups.accel_computes | default([])) | sort }}"
__controllers_hosts: >-
  {{ dict(__controllers_computes | zip(__controllers_computes | map('extract', hostvars, 'pci_survey_host') | map('default', none))) }}
