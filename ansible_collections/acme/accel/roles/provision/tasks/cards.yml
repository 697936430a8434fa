---
- name: Read which cards the server holds
  acme.accel.bmc_info:
  register: provision_fitted

# Nothing is interrupted, and no card is written to, until every card's plan is sound and allowed.
- name: Plan the cards
  acme.accel.nested_device: &start
    image: "{{ __provision_card.image | default(omit, true) }}"
    fitted: "{{ provision_fitted.devices | selectattr('kind', 'eq', 'dpu') | map(attribute='serial') | select | list }}"
    wait: false
  loop: "{{ __provision_names }}"
  check_mode: true
  register: provision_plan
  changed_when: ansible_check_mode and provision_plan is changed
  failed_when: provision_plan is failed and provision_plan.consent is not defined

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
  when: provision_plan.results | selectattr('step', 'eq', 'install') | list | length > 0

- name: Install the cards side by side
  when:
    - not ansible_check_mode
    - provision_hold is changed or provision_plan.results | rejectattr('ready') | list | length > 0
  block:
    - name: Start each card's install
      acme.accel.nested_device: *start
      loop: "{{ __provision_names }}"
      register: provision_started

    # With no image, this can only wait.
    - name: Wait until each card is healthy at its version
      acme.accel.nested_device:
        task: "{{ (provision_started.results | selectattr('item', 'eq', item) | first).task | default(omit, true) }}"
      loop: "{{ __provision_names }}"
