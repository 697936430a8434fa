---
# Each task costs the controller a fork for each server, even where it is skipped. So there are few.
- name: Check the inventory
  acme.accel.check_bmc:

- name: Provision out of band
  when: __provision_is_ours
  delegate_to: localhost
  become: false
  module_defaults:
    group/acme.accel.bmc: "{{ __provision_options }}"
    acme.accel.server_cards: "{{ __provision_card_options }}"
    acme.accel.bmc_server: "{{ __provision_card_options }}"
  block:
    - name: Bring up the cards, without starting an OS
      acme.accel.server_cards:
        state: ready
        image: "{{ accel_image | default(omit, true) }}"
        ready: "{{ __provision_probe }}"
      register: provision_brought_up

    - name: Boot the server, installing it if that is needed and allowed, and check its cards again
      acme.accel.bmc_server:
        state: running
        held: "{{ provision_brought_up.held }}"
        image: "{{ accel_image | default(omit, true) }}"
        ready: "{{ __provision_probe }}"
      register: provision_boot
