minor_changes:
  - bmc_firmware - add ``serial``, which the BMC must report before any write.
  - bmc_firmware - send the parameters that an iDRAC, an iLO, an XCC, a Supermicro, a DGX, a GH200, a GB300 and a
    BlueField want, and upload to an iLO in its own form.
  - bmc_firmware - wait for a root of trust's background copy, and reset a BlueField's after its update.
  - bmc_firmware - return ``pending`` with a failure whose update waits for a restart.
breaking_changes:
  - bmc_firmware - a component that the BMC marks as not updatable is refused. If it comes in another component's
    package, name that one, or set ``send_target`` to false.
  - bmc_firmware - a BlueField's ``DPU_OS`` is refused, because a bundle erases the card. Use ``nested_device``.
  - bmc_firmware - the firmware of the manager on a tray of GPUs is no longer taken for the BMC's own. Give
    ``interrupt`` to update it under a running server.
bugfixes:
  - bmc_firmware - report a job that waits for the server's restart, instead of waiting for all of ``install_timeout``.
  - bmc_firmware - do not take somebody else's job for this update, or restart the BMC while one runs.
  - bmc_firmware - follow a component whose id holds its version.
  - bmc_firmware - recognise the BMC's own firmware on an iLO and a DGX, and restart the BMC in a way that it offers.
  - bmc_firmware - check mode no longer plans a fetch that the BMC cannot do.
  - bmc_firmware, nested_device - a BMC whose clock has gone back since its last update can be updated.
