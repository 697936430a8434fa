---
galaxy_info:
  author: acme.accel maintainers
  description: Turn the IOMMU on, and bind or split the declared devices
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
dependencies:
  - role: acme.accel.discovery
