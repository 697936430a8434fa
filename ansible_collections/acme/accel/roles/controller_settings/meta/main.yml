---
galaxy_info:
  author: acme.accel maintainers
  description: Write a drop-in on one of Nova's controllers, and restart its services with it
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
