---
galaxy_info:
  author: acme.accel maintainers
  description: Give AWX a server's outcome, as an artifact of its own
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
allow_duplicates: true
