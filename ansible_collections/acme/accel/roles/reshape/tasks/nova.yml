---
# Until the controllers schedule devices in Placement, a reservation does not keep guests away.
- name: Disable the compute service
  acme.accel.placement_reshape:
    step: pause
  delegate_to: localhost
  become: false

- name: Ask libvirt again, now that no guest can arrive
  ansible.builtin.import_tasks: look.yml

- name: Make the providers, and move the allocations
  acme.accel.placement_reshape:
    step: allocate
  delegate_to: localhost
  become: false
  register: reshape_moved

# With one_time_use, Nova would reserve a device before it could add an allocation that it finds missing.
- name: Have Nova report the devices, without one_time_use
  ansible.builtin.import_role:
    name: acme.accel.nova_settings
    tasks_from: apply.yml
  vars:
    nova_settings_reusable: "{{ __reshape_addresses | difference(__reshape_adopted) }}"
    nova_settings_stale: true
  when: not reshape_plan.reported

- name: Ask libvirt once more
  ansible.builtin.import_tasks: look.yml

- name: Wait until Nova reports them, and no guest has the old count
  acme.accel.placement_reshape:
    step: verify
  delegate_to: localhost
  become: false

# Only now: nova-compute does not start without a class that is still allocated.
- name: Take the old count from Nova's provider configuration  # noqa: risky-file-permissions
  ansible.builtin.copy:
    content: "{{ item.text }}"
    dest: "{{ item.file }}"
    backup: true
  loop: "{{ __reshape_provider_configs }}"
  loop_control:
    label: "{{ item.file }}"
  become: true
  when: not nova_settings_kolla

- name: Have Nova close each device for its tenant
  ansible.builtin.import_role:
    name: acme.accel.nova_settings
    tasks_from: apply.yml
  vars:
    nova_settings_stale: true
    nova_settings_by_hand: >-
      {{ 'Take ' ~ (reshape_plan.flat_classes + reshape_plan.flat_traits) | join(' and ')
         ~ ' from its nova_cell_compute_provider_config.' if __reshape_provider_configs else '' }}

- name: Remove the old traits, and enable the compute service
  acme.accel.placement_reshape:
    step: finish
  delegate_to: localhost
  become: false

- name: Say what comes next
  ansible.builtin.debug:
    msg: >-
      {{ inventory_hostname }}: its free devices are closed. Run acme.accel.site to scrub and open them and, once every
      PCI host is reshaped, acme.accel.controllers.
