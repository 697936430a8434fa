---
__controller_settings_services: >-
  {{ accel_nova_controller_services
     | default(['nova-conductor', 'nova-scheduler', 'nova-api'] | map('regex_replace', '^', '' if ansible_facts.pkg_mgr == 'apt' else 'openstack-'), true) }}
__controller_settings_units: "{{ [__controller_settings_services] | flatten | join(' ') | replace(',', ' ') | split }}"
