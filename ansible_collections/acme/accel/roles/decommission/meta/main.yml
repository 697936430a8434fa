---
galaxy_info:
  author: acme.accel maintainers
  description: Close, scrub and give back a host's devices
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.inventory
