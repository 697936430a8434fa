---
galaxy_info:
  author: acme.accel maintainers
  description: Install the libvirt hook and the scrub service, and enrol, scrub and open each device
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.compute_node
