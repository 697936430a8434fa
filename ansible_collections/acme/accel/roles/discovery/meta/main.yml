---
galaxy_info:
  author: acme.accel maintainers
  description: Find the devices that the inventory declares
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.inventory
