---
namespace: acme
name: accel
version: 0.8.0
readme: README.md
description: Provision, pass through, register and scrub the GPUs, FPGAs and DPUs of a fleet
authors:
  - acme.accel maintainers
license:
  - GPL-3.0-or-later
tags: [cloud, infrastructure, linux, security, gpu, openstack, redfish, ironic, metal3]
# The project has no public address yet, and Galaxy's schema needs one.
repository: https://example.org/acme/accel
build_ignore:
  - "*__pycache__"
  - changelogs/.plugin-cache.yaml
