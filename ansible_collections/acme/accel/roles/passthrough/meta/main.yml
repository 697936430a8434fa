---
galaxy_info:
  author: acme.accel maintainers
  description: Bind the declared devices to vfio-pci
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.discovery
