---
- name: Check that the run names its servers
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: to take its devices out of service, run again with -e accel_decommission={{ inventory_hostname }}"
  when: accel_decommission | default('', true) | length == 0

- name: Leave the others alone
  ansible.builtin.meta: end_host
  when: not accel_decommission | acme.accel.names_server(inventory_hostname)

- name: Find the devices and the compute node
  ansible.builtin.import_role:
    name: acme.accel.compute_node
  vars:
    compute_node_takes_what_is_there: true

- name: Read the ledger
  acme.accel.scrub_info:
    records: 0
  become: true
  register: decommission_ledger

- name: Check that the named devices are here
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ __decommission_leaving.problems | join('\n') }}"
  when: __decommission_leaving.problems | length > 0

# Otherwise Nova or Cyborg would go on offering what the hook no longer guards.
- name: Check that OpenStack's devices can be taken from it
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: OpenStack has had its devices, but its compute node is not found, so they cannot be taken back.
      Set accel_cloud, and have nova-compute run under the name that it had.
  when:
    - decommission_ledger.devices | selectattr('owner', 'in', ['nova', 'cyborg']) | list | length > 0
    - not __decommission_in_placement

- name: Take them out of service
  module_defaults:
    acme.accel.scrub:
      devices: "{{ __decommission_addresses }}"
      server: "{{ inventory_hostname }}"
      operator: "{{ compute_node_operator or omit }}"
      erase: "{{ accel_erase | default([], true) }}"
      timeout: "{{ accel_scrub_timeout | default(omit, true) }}"
  vars:
    decommission_devices: "{{ __decommission_leaving.devices }}"
  block:
    - name: Hold the devices, so that they get no new tenant
      acme.accel.scrub:
        state: withdrawn
        wait: false
      become: true

    - name: Close their providers, unless one is allocated
      acme.accel.device_providers:
        cloud: "{{ accel_cloud }}"
        hypervisor: "{{ compute_node_tree.hypervisor }}"
        devices: "{{ decommission_devices }}"
        state: closed
      delegate_to: localhost
      become: false
      when: __decommission_in_placement

    - name: Wait for their last scrub
      acme.accel.scrub:
        state: withdrawn
      become: true

    - name: Take them from their owners and Placement
      ansible.builtin.import_tasks: placement.yml
      when: __decommission_in_placement

    - name: Stop guarding them
      acme.accel.scrub:
        state: absent
      become: true

    - name: Remove the hook and the service
      ansible.builtin.import_tasks: gate.yml
      when: __decommission_leaving.last

    - name: Give the devices back to the host
      acme.accel.vfio_binding:
        devices: "{{ decommission_devices | rejectattr('virtual_functions') | map(attribute='address') | list }}"
        state: absent
      become: true

    - name: Remove the parts of shared devices
      acme.accel.virtual_functions:
        devices: "{{ decommission_devices | selectattr('virtual_functions') | map(attribute='address') | list }}"
        count: 0
      become: true
      when: decommission_devices | selectattr('virtual_functions') | list | length > 0

    - name: Say what comes next
      ansible.builtin.debug:
        msg: >-
          {{ inventory_hostname }}: see that accel_devices no longer matches {{ __decommission_addresses | join(', ') }},
          or acme.accel.site will offer that again.
      when: decommission_devices | length > 0
