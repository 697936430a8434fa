---
galaxy_info:
  author: acme.accel maintainers
  description: Check a server's variables before anything is touched
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
