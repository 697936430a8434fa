---
# Tasks loop over the cards' names: Ansible prints loop items, and a whole card holds a password.
__provision_names: "{{ accel_nested | default([], true) | map(attribute='name') | list }}"
__provision_card: "{{ accel_nested | selectattr('name', 'eq', item) | first }}"

__provision_ssh:
  host: "{{ hostvars[inventory_hostname].ansible_host | default(inventory_hostname) }}"
  port: "{{ hostvars[inventory_hostname].ansible_port | default(22, true) }}"

__provision_held: "{{ provision_power.stage | default('') == 'setup' or provision_hold.stage | default('') == 'setup' }}"
