---
- name: Turn the IOMMU on, and bind the devices to vfio-pci
  hosts: accel_servers
  gather_facts: false
  roles:
    - acme.accel.passthrough
