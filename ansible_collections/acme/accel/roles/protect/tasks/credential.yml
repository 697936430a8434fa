---
- name: Check that both clouds are declared
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: Nova owns {{ compute_node_nova_devices | map(attribute='name') | unique | join(', ') }},
      which needs accel_cloud and, for the scrub service, a narrow accel_scrub_cloud. Set both or, without OpenStack,
      declare `owner: libvirt`.
  when: not compute_node_uses_nova or accel_scrub_cloud | default('', true) | length == 0

# On its own, because the task that writes the credential hides its errors with its output.
- name: Check the service's credential
  ansible.builtin.assert:
    that: __protect_credential is mapping
    quiet: true

- name: Install keystoneauth
  ansible.builtin.package:
    name: python3-keystoneauth1

- name: Write the service's credential
  ansible.builtin.template:
    src: placement.json
    dest: /etc/acme-accel/
    owner: root
    mode: "0600"
  no_log: true
  diff: false
