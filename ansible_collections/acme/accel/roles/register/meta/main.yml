---
galaxy_info:
  author: acme.accel maintainers
  description: Make closed providers in Placement, and have Nova adopt them
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.compute_node
