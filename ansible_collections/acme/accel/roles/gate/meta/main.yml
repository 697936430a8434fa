---
galaxy_info:
  author: acme.accel maintainers
  description: Bring up the cards of a server that a hook holds, and report on it
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
