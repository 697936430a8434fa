---
- name: Delete the host's credentials
  acme.accel.scrub_credential:
    cloud: "{{ accel_scrub_cloud }}"
    hypervisor: "{{ compute_node_tree.hypervisor }}"
    server: "{{ inventory_hostname }}"
    trust_name: "{{ accel_hypervisor | default('', true) | length > 0 }}"
    state: absent
  delegate_to: localhost
  become: false
  when: __decommission_in_placement and accel_scrub_cloud | default('', true) | length > 0

- name: Remove what protect installed, but not the ledger
  become: true
  block:
    - name: See whether the service is installed
      ansible.builtin.stat:
        path: /etc/systemd/system/accel-scrub.service
        get_checksum: false
      register: decommission_unit

    - name: Stop the scrub service
      ansible.builtin.systemd_service:
        name: accel-scrub
        state: stopped
        enabled: false
      when: decommission_unit.stat.exists

    # The hook first: without its program, it would refuse every domain.
    - name: Remove the hook, the service and the credential
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop:
        - /etc/libvirt/hooks/qemu.d/acme-accel
        - /etc/acme-accel/placement.json
        - /usr/local/lib/acme-accel
        - /usr/local/sbin/accel-scrub
        - /etc/systemd/system/accel-scrub.service
      diff: false
