---
- name: Leave the server's power to its owner
  ansible.builtin.debug:
    msg: "{{ inventory_hostname }} is not provisioned here. Its cards are brought up by acme.accel.{{ __provision_hook }}."
  when: __provision_is_anothers

- name: Provision out of band
  when:
    - accel_bmc | default({}, true) | length > 0
    - not __provision_is_anothers
  delegate_to: localhost
  become: false
  module_defaults:
    acme.accel.bmc_info: &server_bmc
      address: "{{ __provision_bmc.address }}"
      username: "{{ __provision_bmc.username | default(omit) }}"
      password: "{{ __provision_bmc.password | default(omit) }}"
      ca_path: "{{ __provision_bmc.ca_path | default(omit) }}"
      validate_certs: "{{ __provision_bmc.validate_certs | default(omit) }}"
      timeout: "{{ __provision_bmc.timeout | default(omit) }}"
    acme.accel.bmc_server:
      <<:
        - *server_bmc
        - &run
          server: "{{ inventory_hostname }}"
          interrupt: "{{ accel_interrupt | default([], true) }}"
          erase: "{{ accel_erase | default([], true) }}"
          reinstall: "{{ accel_reinstall | default([], true) }}"
          held: "{{ __provision_held }}"
          boot_timeout: "{{ accel_boot_timeout | default(omit, true) }}"
          install_timeout: "{{ accel_install_timeout | default(omit, true) }}"
    acme.accel.nested_device:
      <<: *run
      address: "{{ __provision_card_bmc.address }}"
      username: "{{ __provision_card_bmc.username | default(omit) }}"
      password: "{{ __provision_card_bmc.password | default(omit) }}"
      ca_path: "{{ __provision_card_bmc.ca_path | default(omit) }}"
      validate_certs: "{{ __provision_card_bmc.validate_certs | default(omit) }}"
      timeout: "{{ __provision_card_bmc.timeout | default(omit) }}"
      name: "{{ item }}"
      image: "{{ __provision_card.image | default(omit, true) }}"
      mode: "{{ __provision_card.mode | default('', true) | lower | trim | default(omit, true) }}"
      fitted: "{{ __provision_fitted | map(attribute='serial') | list }}"
      version: "{{ __provision_card.version | default(omit, true) }}"
      serial: "{{ __provision_card.serial | default(omit, true) }}"
      ready: "{{ __provision_card.ready | default(omit, true) }}"
  block:
    - name: Give the cards power, without starting an OS
      acme.accel.bmc_server:
        state: powered
      register: provision_power
      when: __provision_names | length > 0

    # With no cards declared this is only for the report, so a BMC that cannot list them does not fail the server.
    - name: Read which cards the server holds
      acme.accel.bmc_info:
      register: provision_fitted
      failed_when: provision_fitted is failed and (__provision_names | length > 0 or provision_fitted.denied is defined)

    # In check mode a server that is off stays off, and its cards cannot be asked.
    - name: Bring up the cards
      ansible.builtin.import_tasks: cards.yml
      when:
        - __provision_names | length > 0
        - not (ansible_check_mode and provision_power is changed)

    - name: Report cards that the inventory does not declare
      ansible.builtin.debug:
        msg: >-
          {{ inventory_hostname }} holds a card that is not in accel_nested, so nothing waits for it:
          {{ __provision_undeclared | map(attribute='serial') | map('default', 'one with no serial number', true) | join(', ') }}
      when:
        - __provision_undeclared | length > 0
        - not (ansible_check_mode and provision_power is changed)

    - name: Boot the server, installing it if that is needed and allowed
      acme.accel.bmc_server:
        state: running
        image: "{{ accel_image | default(omit, true) }}"
        ready: "{{ accel_ready | default(__provision_ssh, true) }}"
      register: provision_boot
      when: not __provision_cards_only

    - name: Check the cards again, because starting a server can restart them
      acme.accel.nested_device:
        start: false
      loop: "{{ __provision_names }}"
      register: provision_checked
      when: (provision_boot is changed or __provision_cards_only and __provision_held) and not ansible_check_mode

    - name: Turn the server off, for its owner to start
      acme.accel.bmc_server:
        state: stopped
      when: __provision_cards_only and __provision_held and not ansible_check_mode
