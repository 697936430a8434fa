---
# The files are the operator's, and keep their modes.
- name: Write the quota settings for kolla  # noqa: risky-file-permissions
  ansible.builtin.blockinfile:
    path: "{{ [accel_kolla_config_dir | trim, 'nova', item] | path_join }}"
    block: "{{ quota_driver_new.text }}"
    marker: "# {mark} acme.accel quotas"
    create: true
  loop: [nova-conductor.conf, nova-api.conf]
  delegate_to: "{{ accel_kolla_deploy_host | default('localhost', true) }}"
  become: false
  diff: false

- name: Have the next play wait for kolla
  ansible.builtin.set_fact:
    quota_driver_awaits_kolla: true
