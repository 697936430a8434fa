---
galaxy_info:
  author: acme.accel maintainers
  description: Find out whether libvirt and Nova are deployed on a host
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.discovery
