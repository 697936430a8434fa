---
galaxy_info:
  author: acme.accel maintainers
  description: Read nova-compute's PCI settings, for the controllers' step
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.inventory
