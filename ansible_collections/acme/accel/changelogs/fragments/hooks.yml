---
release_summary: Hooks and inventory plugins for Ironic and Metal3, and configuration for AWX.
major_changes:
  - New playbooks ``ironic_hook`` and ``metal3_hook``, which hold a server while its cards are brought up.
  - The source repository's ``deploy/`` has an execution environment, AWX's credential types and templates, and Metal3's manifests.
minor_changes:
  - The collection now lists the Python library ``kubernetes``. Only Metal3 needs it.
  - The playbooks leave each server's outcome as a ``set_stats`` artifact.
  - provision role - takes missing logins from ``accel_bmc_defaults``, ``accel_card_bmc_defaults`` and ``ACCEL_CARD_BMC_*``.
bugfixes:
  - provision role - an empty ``accel_boot_timeout`` or ``accel_install_timeout``, as a survey gives, means the default.
