---
galaxy_info:
  author: acme.accel maintainers
  description: Move a host's accelerators from a flat count, or from none, to a provider each
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.compute_node
