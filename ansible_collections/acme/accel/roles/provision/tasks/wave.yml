---
# With no consent to interrupt: a card changes only under a server that this run has found or put in setup.
- name: Start each card's install
  acme.accel.nested_device:
    wait: false
    interrupt: []
  loop: "{{ __provision_wave }}"
  register: provision_started

- name: Restart each card that had to download its image first
  acme.accel.nested_device:
    wait: false
    interrupt: []
    task: "{{ __provision_task }}"
  loop: "{{ provision_started.results | selectattr('staged') | map(attribute='item') | list }}"

- name: Wait until each card is healthy at its version
  acme.accel.nested_device:
    start: false
    task: "{{ __provision_task }}"
  loop: "{{ __provision_wave }}"
