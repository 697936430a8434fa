---
security_fixes:
  - >-
    protect role - each host gets an application credential of its own, which can write only its own devices'
    inventories. Until now every host had a copy of ``accel_scrub_cloud``, with which it could open any provider.
breaking_changes:
  - >-
    protect role - to upgrade a cloud that has Keystone, set ``service_type = placement`` in Placement's
    ``[keystone_authtoken]``, and give ``accel_scrub_cloud`` a password or an unrestricted application credential. Run
    ``acme.accel.protect`` on every host. Then change that password, or delete the application credential that hosts
    had, because any of them may have kept a copy.
  - >-
    protect role - when Nova makes a device's provider anew, the scrub service can neither open nor close it until
    ``acme.accel.protect`` has run again. The hook still refuses the device while it is dirty.
