---
- name: Turn the IOMMU on, and bind the devices to vfio-pci
  hosts: accel_servers
  gather_facts: false
  roles:
    - role: acme.accel.result
      result_of: passthrough
      result_outcome: unfinished
    - acme.accel.passthrough
    - role: acme.accel.result
      result_of: passthrough
      result_outcome: done
