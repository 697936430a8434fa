---
# Tasks loop over the cards' names: Ansible prints loop items, and a whole card holds a password.
__provision_names: "{{ accel_nested | default([], true) | map(attribute='name') | list }}"
__provision_card: "{{ accel_nested | selectattr('name', 'eq', item) | first }}"
__provision_card_bmc: "{{ __provision_card.bmc | default(accel_bmc, true) }}"

__provision_fitted: "{{ provision_fitted.devices | default([]) | selectattr('kind', 'eq', 'dpu') | list }}"
__provision_planned: "{{ provision_plan.results | default([]) | selectattr('step', 'defined') | list }}"
# A card that its BMC lists without a serial number can only be counted.
__provision_undeclared: >-
  {{ __provision_fitted | rejectattr('serial', 'in', __provision_planned | map(attribute='serial') | select | list) | list
     if __provision_fitted | length > __provision_names | length else [] }}

__provision_ssh:
  host: "{{ hostvars[inventory_hostname].ansible_host | default(inventory_hostname) }}"
  port: "{{ hostvars[inventory_hostname].ansible_port | default(22, true) }}"

__provision_held: "{{ provision_power.stage | default('') == 'setup' or provision_hold.stage | default('') == 'setup' }}"
__provision_task: "{{ (provision_started.results | selectattr('item', 'eq', item) | first).task | default(omit, true) }}"
