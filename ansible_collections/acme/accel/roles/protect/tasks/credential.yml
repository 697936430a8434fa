---
- name: Check that both clouds are declared
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: OpenStack hands out {{ compute_node_cloud_devices | map(attribute='name') | unique | join(', ') }},
      which needs accel_cloud and, for the scrub service, a narrow accel_scrub_cloud. Set both or, without OpenStack,
      declare `owner: libvirt`.
  when: not compute_node_uses_cloud or accel_scrub_cloud | default('', true) | length == 0

# On its own, because the task that writes the credential hides its errors with its output.
- name: Check the service's cloud, and see whether it has Keystone
  ansible.builtin.set_fact:
    protect_has_keystone: "{{ __protect_settings.auth_type == 'v3applicationcredential' }}"

- name: Install keystoneauth
  ansible.builtin.package:
    name: python3-keystoneauth1

- name: Find or make the host's own credential
  when: protect_has_keystone
  block:
    - name: Read the credential that the host has
      ansible.builtin.slurp:
        src: /etc/acme-accel/placement.json
      register: protect_installed
      failed_when: false
      no_log: true

    # Not from the ledger: the service must be able to close these even when that is damaged.
    - name: List the enrolled devices
      ansible.builtin.shell: test ! -d /etc/acme-accel/managed || ls /etc/acme-accel/managed
      register: protect_enrolled
      check_mode: false
      changed_when: false

    # Chosen here, so that the next task returns no secret and can show its errors.
    - name: Choose a secret, in case a new credential is needed
      ansible.builtin.set_fact:
        protect_new_secret: "{{ lookup('ansible.builtin.password', '/dev/null', length=48, chars=['ascii_letters', 'digits']) }}"
      no_log: true

    - name: Have a credential that writes only this host's providers
      acme.accel.scrub_credential:
        cloud: "{{ accel_scrub_cloud }}"
        hypervisor: "{{ compute_node_tree.hypervisor }}"
        server: "{{ inventory_hostname }}"
        trust_name: "{{ accel_hypervisor | default('', true) | length > 0 }}"
        # Those that Cyborg has yet to report count as enrolled.
        devices: "{{ __protect_whole | reject('in', __protect_unreported) | list }}"
        enrolled: "{{ protect_enrolled.stdout_lines }}"
        installed: "{{ protect_installed.content | default(omit) }}"
        secret: "{{ protect_new_secret }}"
      delegate_to: localhost
      become: false
      register: protect_credential

- name: Write the service's credential
  ansible.builtin.template:
    src: placement.json
    dest: /etc/acme-accel/
    owner: root
    mode: "0600"
  no_log: true
  diff: false

# Last, and by what Keystone lists: if a run is killed before this, the next one makes up for it.
- name: Delete the host's superseded credentials
  acme.accel.scrub_credential:
    cloud: "{{ accel_scrub_cloud }}"
    hypervisor: "{{ compute_node_tree.hypervisor }}"
    state: pruned
    keep: "{{ protect_credential.id }}"
  delegate_to: localhost
  become: false
  when:
    - protect_has_keystone
    - protect_credential.id is not none
    - protect_credential.superseded | length > 0
