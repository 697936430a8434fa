---
compute_node_nova_devices: "{{ discovery_devices | default([]) | selectattr('owner', 'eq', 'nova') | list }}"
compute_node_cyborg_devices: "{{ discovery_devices | default([]) | selectattr('owner', 'eq', 'cyborg') | list }}"
compute_node_cloud_devices: "{{ discovery_devices | default([]) | rejectattr('owner', 'eq', 'libvirt') | list }}"
compute_node_uses_cloud: "{{ compute_node_cloud_devices | length > 0 and __compute_node_has_cloud }}"
compute_node_cyborg_providers: "{{ compute_node_tree.other_providers | default([]) | selectattr('owner', 'eq', 'cyborg') | list }}"
compute_node_gated_addresses: "{{ compute_node_cyborg_providers | selectattr('adopted') | map(attribute='address') | list }}"
compute_node_uses_nova: "{{ compute_node_nova_devices | length > 0 and __compute_node_has_cloud }}"
compute_node_has_our_providers: >-
  {{ compute_node_tree.providers | default([]) | map(attribute='traits') | flatten
     | select('match', 'CUSTOM_ACCEL_(ALIAS_|BY_UUID$)') | list | length > 0 }}
compute_node_ready: >-
  {{ discovery_devices is defined and compute_node_missing | length == 0 and not nova_settings_awaits_kolla | default(false) }}
compute_node_lacks: "{{ inventory_hostname }} has no {{ compute_node_missing | join(' and no ') }}."
compute_node_operator: "{{ awx_user_name | default(lookup('ansible.builtin.env', 'SUDO_USER'), true) | default(lookup('ansible.builtin.env', 'USER'), true) }}"

__compute_node_has_cloud: "{{ accel_cloud | default('', true) | length > 0 and not compute_node_asks_host_alone | default(false) }}"
__compute_node_name: "{{ accel_hypervisor | default(ansible_facts.fqdn, true) }}"
compute_node_missing: >-
  {{ ([] if discovery_scan.libvirt else ['libvirt'])
     + (['nova-compute (Placement has no compute node ' ~ __compute_node_name ~ ')']
        if compute_node_uses_cloud and not compute_node_tree.hypervisor else []) }}
