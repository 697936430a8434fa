---
- name: Divide the servers into batches
  hosts: accel_servers
  gather_facts: false
  tasks:
    # A play's `serial` cannot see the variables of the inventory.
    - name: Read accel_serial  # noqa: run-once[task]
      ansible.builtin.set_fact:
        provision_batches: >-
          {{ ansible_play_hosts | map('extract', hostvars) | map(attribute='accel_serial', default='') | acme.accel.batches }}
      run_once: true
      delegate_to: localhost
      delegate_facts: true

- name: Bring up each server's cards, and then the server
  hosts: accel_servers
  gather_facts: false
  # No server waits for another of its batch.
  strategy: host_pinned
  serial: "{{ hostvars.localhost.provision_batches | default([]) }}"
  tasks:
    # This strategy ignores `max_fail_percentage`.
    - name: Leave the server alone if an earlier batch had a failure
      ansible.builtin.meta: end_host
      when: groups.provision_failed | default([]) | difference(ansible_play_batch) | length > 0

    - name: Provision
      block:
        - name: Provision the server
          ansible.builtin.import_role:
            name: acme.accel.provision
            # The role checks more than its argument spec can.
            rolespec_validate: false
      rescue:
        - name: Keep the failure for the report
          ansible.builtin.group_by:
            key: provision_failed
          changed_when: false

- name: Report
  hosts: accel_servers
  gather_facts: false
  tasks:
    - name: Report on all servers, even if all have failed
      block:
        - name: Fail each server that is not provisioned
          ansible.builtin.fail:
            msg: >-
              {{ ansible_failed_result.msg if 'provision_failed' in group_names
                 else inventory_hostname ~ ' was not started, because ' ~ groups.provision_failed[0]
                      ~ ' failed in an earlier batch. Put that right, and run again.' }}
          when: "'provision_failed' in group_names or not provision_brought_up | default(false)"
      always:
        - name: Show the outcomes  # noqa: run-once[task]
          acme.accel.provision_report:
          run_once: true
