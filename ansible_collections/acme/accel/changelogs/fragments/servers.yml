---
release_summary: >-
  ``provision`` installs servers with the BMCs of Dell, HPE, Lenovo, Supermicro, AMI and NVIDIA, as far as simulations of
  them show, and refuses the slips that could reset or erase the wrong one.
major_changes:
  - >-
    bmc_server - follows the rules of iDRAC 9 and 10, iLO 5 to 7, XCC, Supermicro, AMI and OpenBMC for overrides, virtual
    media and resets.
minor_changes:
  - bmc_info, bmc_server, server_cards - add ``serial``, which the BMC must report. The inventory has it as ``accel_bmc.serial``.
  - bmc_server - a request for consent shows the server's maker, model and serial number.
  - >-
    bmc_server - add ``cards``, which must be up before any OS starts. The reset that leaves setup is rehearsed, and
    refused if the cards would be late.
  - server_cards - add ``ready`` and ``image``, by which it checks the server before it stops it.
  - >-
    The probe follows Ansible's SSH settings, OpenSSH's configuration and any jump host. The lookup ``ssh_probe`` gives it
    to a playbook of your own.
breaking_changes:
  - >-
    ironic_hook, ironic_gate - a node that is in ``enroll`` or ``manageable`` is left alone, because ``provide`` erases it.
    Give ``accel_erase=SERVER:os`` once for each new node, and for any that an earlier release left held or failed.
  - >-
    bmc_server - a server whose BMC says that an OS runs while its probe is silent is no longer restarted or erased, with
    any consent. Mend the probe, or turn the server off and give ``accel_reinstall``.
  - >-
    bmc_server - a server whose probe answers while its BMC says off or setup fails. Correct the address of the server or of
    its BMC.
  - >-
    bmc_server - ``installed`` needs proof of a second boot on every BMC, and a reinstall fails without it. Have the
    installer end with a real reboot. A reinstall also fails if the SSH host key stays the same. If your image keeps the
    keys, run again without ``accel_reinstall``.
  - >-
    provision - no OS is started on a standard DPU that has neither ``ready`` nor ``BootProgress``, because nothing shows
    that the card is up. Give it ``ready``.
bugfixes:
  - bmc_server - a probe with no name, no route or no jump host no longer leads to a reset, an erase or a suggestion of one.
  - bmc_server - an image that was left in the drive no longer passes for an install, or prevents a reinstall.
  - >-
    bmc_server - the image and the overrides are tried before an OS is stopped. A failure leaves neither behind, says what
    state the server is in, and reports ``changed`` truly.
  - bmc_server - a second run no longer resets a server that the first is installing.
  - bmc_server - a run that was killed with a server in setup can be run again on a BMC that does not report setup.
  - A BMC that is away for a few seconds no longer fails a task.
  - A worker ends when its run is killed or its terminal is closed, and Ctrl-C closes its sessions.
security_fixes:
  - The query of an image's URL, which may hold a signature, is masked in all output.
