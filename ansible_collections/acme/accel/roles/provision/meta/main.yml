---
galaxy_info:
  author: acme.accel maintainers
  description: Bring up a server's cards over Redfish, and then its operating system
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
