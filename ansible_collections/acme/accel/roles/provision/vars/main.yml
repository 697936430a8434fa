---
# Each template is compiled anew for each task of each server, so there are few.
__provision_options: >-
  {{ accel_bmc_defaults | default({}, true) | combine(accel_bmc, {
       'server': inventory_hostname,
       'interrupt': accel_interrupt | default([], true),
       'erase': accel_erase | default([], true),
       'reinstall': accel_reinstall | default([], true),
       'boot_timeout': accel_boot_timeout | default(omit, true),
       'install_timeout': accel_install_timeout | default(omit, true),
       'max_installs': accel_max_installs | default(omit, true)}) }}
__provision_card_options: >-
  {{ {'cards': accel_nested | default([], true), 'card_bmc': accel_card_bmc_defaults | default({}, true)} }}
__provision_probe: "{{ accel_ready if accel_ready | default(false, true) else lookup('acme.accel.ssh_probe') }}"

# Only a hook, which holds the server, may work on one that Ironic or Metal3 owns.
__provision_is_ours: >-
  {{ accel_bmc | default({}, true) | length > 0 and not (
       accel_ironic_node | default('') or accel_ironic_cloud | default('')
       or accel_metal3_namespace | default('') or accel_metal3_host | default('')) }}

provision_cards: >-
  {{ [provision_brought_up | default({}), provision_boot | default({}), provision_checked | default({})]
     | acme.accel.card_results }}
