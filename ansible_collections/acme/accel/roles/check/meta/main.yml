---
galaxy_info:
  author: acme.accel maintainers
  description: Check that consent names servers, and that no two servers or cards are the same
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.inventory
