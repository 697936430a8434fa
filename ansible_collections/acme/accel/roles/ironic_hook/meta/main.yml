---
galaxy_info:
  author: acme.accel maintainers
  description: Hold a node in Ironic, bring up its cards, and provide it
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.inventory
