---
galaxy_info:
  author: acme.accel maintainers
  description: Check, write and apply cyborg-agent's settings
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
