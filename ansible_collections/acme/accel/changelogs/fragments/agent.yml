---
release_summary: >-
  The kernel now keeps a dirty device from every guest, a reinstall no longer makes a card's firmware trusted, and an idle
  host sends Placement at most four requests a minute. To upgrade, run ``site``; tenants keep running.
major_changes:
  - >-
    The service locks each device that is not clean, or not in its tenant's hands, by keeping its VFIO group open.
    Whatever gets past that is an incident, which ``accel-scrub status``, the metrics and ``audit`` show until it is cleared.
minor_changes:
  - Add ``firmware_version`` and ``grace`` to ``accel_devices``.
  - A hold has a reason, a time and who set it. See ``accel_hold_reason`` and ``--reason``. It works while Placement is down.
  - accel-scrub - add ``clear`` and ``unlock``. ``status`` says under each closed device why it is closed, and what to do.
  - accel-scrub - one device's history reads only its own rows, and keeps no hook waiting.
  - audit - add the findings ``incident`` and ``moved_unscrubbed``, and show each device's holds.
  - pci_info - return ``system_uuid``.
  - The service's processes share one listing of providers and one login, and pause after a refusal.
  - The ledger has format 3. Formats 1 and 2 open as they are.
breaking_changes:
  - >-
    An empty ``accel_scrub_devices`` is an error. Leave it unset, or give ``all``. In AWX, import ``deploy/awx/templates.yml``
    again, and answer ``all``.
  - >-
    A rebaseline of a device whose firmware is in doubt must name the version that it accepts. Add ``accel_firmware_version``
    or ``--version``; the refusal shows what the device has.
  - >-
    A device that is enrolled again after a reinstall needs a ``firmware_version`` or a rebaseline, unless its provider has
    its baseline. Under AWX, so does every new device with ``owner: libvirt``. Run ``site`` before you reinstall a host,
    so that its baselines are kept.
  - "A drive is scrubbed 300 s after its tenancy seems over. For a scrub at once, declare ``grace: 0``."
  - >-
    A drive whose allocation vanished while its guest was still there, as after a delete while nova-compute was down, is scrubbed only
    after ``accel-scrub retry --erase``.
  - >-
    An unhold ends only your own hold. To end another's, give that name as ``accel_hold_by`` or ``--by``. To call off
    a decommission, give the reason ``decommission``.
  - A device that is unplugged from its running tenant is locked. Run ``accel-scrub unlock`` before you plug it in again.
  - >-
    ``scrub`` and ``protect`` fail on a host that has no libvirt, or no compute node in Placement. Use ``site`` for hosts
    that are not deployed yet.
  - A clean device that a domain is defined with is that domain's, except for memory with ``owner`` libvirt.
  - Clean devices are scrubbed again after the service has been stopped. Use ``systemctl restart`` where that will do.
security_fixes:
  - A hot-plug, a libvirt without the hook and a bare QEMU can no longer open a dirty device or a stopped tenant's.
  - A hot-plug is no longer missed while Placement is slow.
  - The hook reads NVMe backing stores and QEMU's own arguments, and refuses a clean device that is on a host driver.
  - The functions of one card go to one tenant, and are scrubbed together.
  - libvirt can no longer give a used device to a host driver.
  - A reinstall or a lost ledger forgets neither a firmware baseline nor a quarantine.
  - A provider that is opened during a scrub is closed again.
  - The metrics file is not written through a link.
bugfixes:
  - A drive is no longer erased when Placement has forgotten its tenant and that tenant reboots.
  - A drive is no longer erased while a domain is defined with it.
  - The first certificate after a rebaseline says ``rebaselined``, with the quarantine and both versions, and not ``matched``.
