---
- name: Keep the baselines in Placement, and note which devices are enrolled
  acme.accel.scrub_record:
    cloud: "{{ accel_cloud | default(omit, true) }}"
    hypervisor: "{{ compute_node_tree.hypervisor | default(omit, true) }}"
    devices: "{{ off_host_devices }}"
    note: "{{ off_host_note or omit }}"
  delegate_to: localhost
  become: false
  when: off_host_devices | length > 0
