---
release_summary: >-
  GPUs, drives and FPGAs can be scrubbed, and so offered to tenants. The ledger has format 2, and format 1 still opens.
major_changes:
  - New scrub methods ``nvme``, ``nvidia``, ``cuda``, ``fpga``, ``service_vm`` and ``command``. Each step takes settings.
  - New playbook ``scrub``, which retries, holds and rebaselines the devices of a fleet.
minor_changes:
  - Firmware evidence also covers NVMe slots, VBIOS and InfoROM versions, and an FPGA's flash counter.
  - scrub - new options ``version``, ``erase``, ``server`` and ``skip_tenants``.
  - scrub_info - also returns ``progress``, ``serial``, ``settings``, ``fixed`` and ``needs_consent``.
  - accel-scrub - new commands ``history``, ``retry``, ``hold``, ``unhold`` and ``rebaseline``, all with ``--json``.
  - The scrub service writes Prometheus metrics, and logs what the hook and operators do.
  - libvirt may run in a container. Its call of the hook is proven again whenever it restarts.
breaking_changes:
  - >-
    scrub - after upgrading, run ``acme.accel.protect`` on a host before you hold, retry or rebaseline there. The module
    refuses until then, because the old hook could not read the ledger that it writes.
bugfixes:
  - A device that is hot-plugged and unplugged between two of the service's looks is scrubbed again.
  - bar - a small memory that repeats across its BAR no longer passes for all of it.
  - "With ``owner: libvirt``, a device whose release the hook could not record no longer stays assigned."
  - A device that libvirt gives back to a host driver, when a guest from before its enrolment stops, returns to VFIO.
  - During an upgrade, the service keeps looking after its other devices while it waits for a scrub to end.
