---
nova_settings_kolla: "{{ accel_kolla_config_dir | default('', true) | trim | length > 0 }}"
nova_settings_problems: "{{ __nova_settings_new.problems }}"

__nova_settings_directory: "{{ accel_nova_config_dir | default('/etc/nova/nova.conf.d', true) | trim | normpath }}"
__nova_settings_service: "{{ accel_nova_service | default('nova-compute' if ansible_facts.pkg_mgr == 'apt' else 'openstack-nova-compute', true) }}"
__nova_settings_deploy_host: "{{ accel_kolla_deploy_host | default('localhost', true) }}"
__nova_settings_kolla_name: "{{ accel_kolla_name | default(inventory_hostname, true) }}"
# In the order in which kolla merges them.
__nova_settings_overrides: >-
  {{ [accel_kolla_config_dir | trim] | product(['global.conf', 'nova.conf', 'nova/nova-compute.conf',
       'nova/' ~ __nova_settings_kolla_name ~ '/nova.conf', 'nova/' ~ __nova_settings_kolla_name ~ '/nova-compute.conf'])
     | map('path_join') | list }}
__nova_settings_file: "{{ __nova_settings_overrides[-1] if nova_settings_kolla else __nova_settings_directory ~ '/acme-accel.conf' }}"
__nova_settings_new: >-
  {{ discovery_devices | acme.accel.nova_compute_settings(
       classes=nova_settings_classes,
       nova=nova_settings_found | combine({'version': accel_nova_version | default(nova_settings_found.version or '', true) | string}),
       file=__nova_settings_file,
       hypervisor=compute_node_tree.hypervisor,
       uuids=nova_settings_uuids,
       overrides=nova_settings_in_kolla.settings if nova_settings_kolla else none,
       flavors=accel_flavors | default([], true),
       leaving=nova_settings_leaving | default([]),
       reusable=nova_settings_reusable | default([])) }}
