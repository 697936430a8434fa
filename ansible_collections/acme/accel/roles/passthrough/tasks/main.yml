---
- name: Bind the devices to vfio-pci
  acme.accel.vfio_binding:
    devices: "{{ discovery_devices }}"
  become: true
  when: discovery_devices is defined
