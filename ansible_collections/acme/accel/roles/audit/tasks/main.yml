---
- name: Look, and let no failure keep a server out of the report
  ansible.builtin.import_tasks: look.yml

- name: Compare what was seen
  ansible.builtin.set_fact:
    audit_server: "{{ __audit_seen | acme.accel.audit_server }}"
  vars:
    __audit_seen:
      name: "{{ inventory_hostname }}"
      declarations: "{{ accel_devices | default([], true) }}"
      cards: "{{ accel_nested | default([], true) }}"
      flat_classes: "{{ accel_flat_classes | default(none) }}"
      scrub_timeout: "{{ accel_scrub_timeout | default(3600, true) | int }}"
      host: "{{ audit_host }}"
      ledger: "{{ audit_ledger }}"
      placement: "{{ audit_placement }}"
      credential: "{{ audit_credential }}"

- name: Report on all servers  # noqa: run-once[task]
  run_once: true
  delegate_to: localhost
  become: false
  block:
    - name: Read what belongs to no one server
      when: __audit_cloud | length > 0
      ignore_errors: true  # noqa: ignore-errors
      block:
        - name: List the accelerator requests
          acme.accel.accelerator_request_info:
            cloud: "{{ __audit_cloud }}"
            leaks: true
          register: audit_requests

        - name: Read the projects' quotas
          acme.accel.accelerator_quota_info:
            cloud: "{{ __audit_cloud }}"
          register: audit_quotas

    - name: Compare each with its peers, and draw the page
      ansible.builtin.set_fact:
        audit_report: "{{ dict(ansible_play_hosts_all | zip(__audit_servers)) | acme.accel.audit_report(requests=audit_requests, quotas=audit_quotas) }}"

    - name: Write the reports
      ansible.builtin.copy:
        content: "{{ audit_report[item] }}"
        dest: "{{ __audit_directory }}/accel-audit.{{ item }}"
        mode: "0640"
      loop: [json, html]
      diff: false
      changed_when: false

    - name: Say where they are
      ansible.builtin.debug:
        msg: "{{ audit_report.summary }} See {{ __audit_directory }}/accel-audit.html."

- name: Give AWX the findings
  ansible.builtin.import_role:
    name: acme.accel.result
  vars:
    result_of: audit
    result_outcome: "{{ 'findings' if inventory_hostname in audit_report.messages else 'done' }}"
    result_details:
      findings: "{{ audit_report.messages[inventory_hostname] | default([]) }}"

- name: Fail on a finding
  ansible.builtin.fail:
    msg: "{{ audit_report.messages[inventory_hostname] | join('\n') }}"
  when: inventory_hostname in audit_report.messages
