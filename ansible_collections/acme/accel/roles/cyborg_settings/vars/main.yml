---
__cyborg_settings_kolla: "{{ accel_kolla_config_dir | default('', true) | trim | length > 0 }}"
__cyborg_settings_directory: "{{ accel_cyborg_config_dir | default('/etc/cyborg/cyborg.conf.d', true) | trim | normpath }}"
__cyborg_settings_service: "{{ accel_cyborg_service | default('cyborg-agent' if ansible_facts.pkg_mgr == 'apt' else 'openstack-cyborg-agent', true) }}"
__cyborg_settings_deploy_host: "{{ accel_kolla_deploy_host | default('localhost', true) }}"
__cyborg_settings_kolla_name: "{{ accel_kolla_name | default(inventory_hostname, true) }}"
# In the order in which kolla merges them.
__cyborg_settings_overrides: >-
  {{ [accel_kolla_config_dir | trim] | product(['global.conf', 'cyborg.conf', 'cyborg/cyborg-agent.conf',
       'cyborg/' ~ __cyborg_settings_kolla_name ~ '/cyborg.conf']) | map('path_join') | list }}
__cyborg_settings_file: "{{ __cyborg_settings_overrides[-1] if __cyborg_settings_kolla else __cyborg_settings_directory ~ '/acme-accel.conf' }}"
__cyborg_settings_new: >-
  {{ discovery_devices | acme.accel.cyborg_agent_settings(
       hypervisor=compute_node_tree.hypervisor,
       agent=cyborg_settings_found,
       nova=cyborg_settings_nova,
       file=__cyborg_settings_file,
       overrides=cyborg_settings_in_kolla.settings if __cyborg_settings_kolla else none,
       leaving=cyborg_settings_leaving | default([])) }}
