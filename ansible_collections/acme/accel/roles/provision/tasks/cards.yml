---
# Nothing is interrupted, and no card is written to, until every card's plan is sound and allowed.
- name: Plan the cards
  acme.accel.nested_device:
    wait: false
  loop: "{{ __provision_names }}"
  check_mode: true
  register: provision_plan
  changed_when: ansible_check_mode and provision_plan is changed
  failed_when:
    - provision_plan is failed
    - provision_plan.consent is not defined
    # A card that comes after another may be reachable only through that one.
    - not (provision_plan.silent is defined and __provision_card.after | default([], true) | length > 0)

- name: Ask for the consent that is missing
  ansible.builtin.fail:
    msg: >-
      {{ __provision_refused | map(attribute='msg') | map('regex_replace', ', run again with .*', ', give consent.') | join(' ') }}
      Run again with {{ __provision_refused | map(attribute='consent') | acme.accel.consent_flags }}
  when: __provision_refused | length > 0
  vars:
    __provision_refused: "{{ provision_plan.results | selectattr('consent', 'defined') | list }}"

- name: Stop the server's OS while its cards change
  acme.accel.bmc_server:
    state: setup
  register: provision_hold
  when: __provision_planned | selectattr('step', 'in', ['mode', 'install', 'resume']) | list | length > 0

- name: Change modes
  when:
    - not ansible_check_mode
    - __provision_planned | selectattr('step', 'eq', 'mode') | list | length > 0
  block:
    - name: Ask each card for its mode
      acme.accel.nested_device:
        wait: false
      loop: "{{ __provision_planned | selectattr('step', 'eq', 'mode') | map(attribute='item') | list }}"

    - name: Cut the cards' power, which a new mode needs
      acme.accel.bmc_server:
        state: stopped

    - name: Give the cards power again
      acme.accel.bmc_server:
        state: setup

- name: Install the cards, wave by wave
  ansible.builtin.include_tasks: wave.yml
  loop: "{{ accel_nested | acme.accel.card_waves }}"
  loop_control:
    loop_var: __provision_wave
  when:
    - not ansible_check_mode
    - provision_hold is changed or __provision_planned | selectattr('ready') | list | length < __provision_names | length
