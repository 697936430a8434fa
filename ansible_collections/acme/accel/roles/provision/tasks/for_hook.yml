---
- name: Check the inventory
  acme.accel.check_bmc:
    held: true

- name: Provision the cards alone
  when: accel_bmc | default({}, true) | length > 0
  delegate_to: localhost
  become: false
  module_defaults:
    group/acme.accel.bmc: "{{ __provision_options }}"
    acme.accel.server_cards: "{{ __provision_card_options }}"
  block:
    - name: Bring up the cards, without starting an OS
      acme.accel.server_cards:
        state: ready
      register: provision_brought_up

    - name: Hand back a server that is in firmware setup
      when: provision_brought_up.held and not ansible_check_mode
      block:
        - name: Check the cards again, because one may have restarted another
          acme.accel.server_cards:
            state: checked
          register: provision_checked

        - name: Turn the server off, for its owner to start
          acme.accel.bmc_server:
            state: stopped
            held: true
