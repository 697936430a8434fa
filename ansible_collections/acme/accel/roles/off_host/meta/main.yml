---
galaxy_info:
  author: acme.accel maintainers
  description: Keep off a host what must outlast its ledger
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
