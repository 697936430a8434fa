---
# Tasks loop over the cards' names: Ansible prints loop items, and a whole card holds a password.
__provision_names: "{{ accel_nested | default([], true) | map(attribute='name') | list }}"
__provision_card: "{{ accel_nested | selectattr('name', 'eq', item) | first }}"
__provision_bmc: "{{ accel_bmc_defaults | default({}, true) | combine(accel_bmc) }}"
__provision_card_bmc: >-
  {{ __provision_card_environment | combine(accel_card_bmc_defaults | default({}, true), __provision_card.bmc)
     if __provision_card.bmc | default({}, true) else __provision_bmc }}
__provision_card_environment: >-
  {{ dict(['username', 'password', 'ca_path']
          | zip(query('ansible.builtin.env', 'ACCEL_CARD_BMC_USERNAME', 'ACCEL_CARD_BMC_PASSWORD', 'ACCEL_CARD_BMC_CA_PATH'))
          | selectattr(1)) }}

# Only a hook, which holds the server, may work on one that Ironic or Metal3 owns.
__provision_cards_only: "{{ provision_for_hook | default(false) }}"
__provision_hook: >-
  {{ 'ironic_hook' if accel_ironic_node | default('') or accel_ironic_cloud | default('')
     else 'metal3_hook' if accel_metal3_namespace | default('') or accel_metal3_host | default('') else '' }}
__provision_is_anothers: "{{ __provision_hook != '' and not __provision_cards_only }}"

__provision_fitted: "{{ provision_fitted.devices | default([]) | selectattr('kind', 'eq', 'dpu') | list }}"
__provision_planned: "{{ provision_plan.results | default([]) | selectattr('step', 'defined') | list }}"
# A card that its BMC lists without a serial number can only be counted.
__provision_undeclared: >-
  {{ __provision_fitted | rejectattr('serial', 'in', __provision_planned | map(attribute='serial') | select | list) | list
     if __provision_fitted | length > __provision_names | length else [] }}
provision_cards: >-
  {{ provision_checked.results | default([]) | selectattr('step', 'defined') | list | default(__provision_planned, true)
     | acme.accel.card_results }}

__provision_ssh:
  host: "{{ hostvars[inventory_hostname].ansible_host | default(inventory_hostname) }}"
  port: "{{ hostvars[inventory_hostname].ansible_port | default(22, true) }}"

__provision_held: "{{ provision_power.stage | default('') == 'setup' or provision_hold.stage | default('') == 'setup' }}"
__provision_task: "{{ (provision_started.results | selectattr('item', 'eq', item) | first).task | default(omit, true) }}"
