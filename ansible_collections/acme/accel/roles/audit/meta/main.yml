---
galaxy_info:
  author: acme.accel maintainers
  description: Compare inventory, host, ledger and Placement, and report what is wrong
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.inventory
