---
# Not through the role `discovery`, which installs a package and stops at the first problem.
- name: Read the host
  when: __audit_has_devices
  become: true
  ignore_errors: true  # noqa: ignore-errors
  ignore_unreachable: true
  block:
    - name: Read the host's name
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", platform]

    - name: List the devices and the guests
      acme.accel.pci_info:
        matches: "{{ accel_devices | map(attribute='match') | list }}"
        guests: true
      register: audit_host

    - name: Read the ledger, and try the hook
      acme.accel.scrub_info:
        records: 1
        health: true
      register: audit_ledger
      when: audit_host is not unreachable

- name: Read Placement
  ansible.builtin.import_tasks: placement.yml

- name: Look up the service's credential
  acme.accel.scrub_credential_info:
    cloud: "{{ accel_scrub_cloud }}"
    id: "{{ audit_ledger.health.credential_id | default(omit, true) }}"
  delegate_to: localhost
  become: false
  ignore_errors: true  # noqa: ignore-errors
  register: audit_credential
  when:
    - accel_scrub_cloud | default('', true) | length > 0
    - audit_ledger.devices | default([]) | selectattr('provider') | list | length > 0
