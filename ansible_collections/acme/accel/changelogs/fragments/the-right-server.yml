---
breaking_changes:
  - >-
    Brackets in consent, ``accel_rearm`` and ``accel_decommission`` are a range, as in an inventory file, and no longer a
    set of characters. Write ``gpu0[1:3]`` for ``gpu0[1-3]`` or ``gpu0[123]``.
  - >-
    An entry of those variables that names no server, card or drive of the inventory is an error, and so is a list that
    ``-e`` has cut at a space. Correct the entry, or take it out.
  - >-
    Two servers or cards that lead to the same system are refused. Where one BMC has several systems, add each one's path
    to its address.
  - >-
    A sliced AWX job erases nothing unless ``acme.accel.check`` has run before it in its workflow. Import
    ``deploy/awx/templates.yml`` again, and use the workflow ``rollout``.
  - >-
    A relaunched AWX job fails if it has consent to erase, reinstall or interrupt. Launch its template anew.
minor_changes:
  - The playbook ``check`` checks the whole inventory and any consent, asks each BMC which system it is, and changes nothing.
  - The inventory plugins give an inspected server its serial number as ``accel_bmc.serial``, unless ``serials`` is false.
  - A variable such as ``acel_ironic_node`` or ``accel_bcm`` fails its server with the right name, unless a template uses it.
bugfixes:
  - In consent, ``!gpu01`` now subtracts that server. It was ignored, and the server could be reinstalled.
  - In consent, ``gpu[10:12]`` now names gpu10 to gpu12. It named gpu0, gpu1 and gpu2.
security_fixes:
  - A password that Ansible takes for a template is no longer printed. The failure names its variable and the remedy.
