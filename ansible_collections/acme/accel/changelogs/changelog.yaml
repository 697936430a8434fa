---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: The first release, with the playbooks ``site``, ``provision``,
        ``passthrough``, ``register`` and ``protect``. The ledger and the certificates
        have format 1.
    fragments:
      - first.yml
    modules:
      - description: Bring a component's firmware to a version, through its BMC
        name: bmc_firmware
        namespace: ''
      - description: Read a server and its accelerators from its BMC
        name: bmc_info
        namespace: ''
      - description: Power a server, hold it in firmware setup, or boot and install
          its OS
        name: bmc_server
        namespace: ''
      - description: Register a host's devices in Placement, closed
        name: device_providers
        namespace: ''
      - description: Make a host boot with its IOMMU on
        name: kernel_iommu
        namespace: ''
      - description: Bring a DPU or IPU to its mode and version, and wait until it
          is healthy
        name: nested_device
        namespace: ''
      - description: List a host's accelerators
        name: pci_info
        namespace: ''
      - description: Read a host's device providers from Placement
        name: placement_info
        namespace: ''
      - description: Enrol, scrub, hold or rebaseline a host's devices
        name: scrub
        namespace: ''
      - description: Read the states and certificates of a host's devices
        name: scrub_info
        namespace: ''
      - description: Bind devices to VFIO by address, or give them back
        name: vfio_binding
        namespace: ''
      - description: Split devices into SR\-IOV virtual functions or vGPUs
        name: virtual_functions
        namespace: ''
    plugins:
      filter:
        - description: Group a server's cards by the order in which they come up
          name: card_waves
          namespace: null
        - description: Say which flags would give the consent that tasks lacked
          name: consent_flags
          namespace: null
        - description: Check a server's variables
          name: inventory_problems
          namespace: null
        - description: Work out Nova's PCI settings
          name: nova_pci
          namespace: null
        - description: Join declarations to the devices that they match
          name: select_devices
          namespace: null
      lookup:
        - description: Resolve the scrub service's Placement credential
          name: host_credential
          namespace: null
        - description: Build the program that is both the libvirt hook and the scrub
            service
          name: host_program
          namespace: null
    release_date: '2027-01-01'
  0.2.0:
    changes:
      breaking_changes:
        - protect role - to upgrade a cloud that has Keystone, set ``service_type
          = placement`` in Placement's ``[keystone_authtoken]``, and give ``accel_scrub_cloud``
          a password or an unrestricted application credential. Run ``acme.accel.protect``
          on every host. Then change that password, or delete the application credential
          that hosts had, because any of them may have kept a copy.
        - protect role - when Nova makes a device's provider anew, the scrub service
          can neither open nor close it until ``acme.accel.protect`` has run again.
          The hook still refuses the device while it is dirty.
        - scrub - after upgrading, run ``acme.accel.protect`` on a host before you
          hold, retry or rebaseline there. The module refuses until then, because
          the old hook could not read the ledger that it writes.
      bugfixes:
        - A device that is hot-plugged and unplugged between two of the service's
          looks is scrubbed again.
        - A device that libvirt gives back to a host driver, when a guest from before
          its enrolment stops, returns to VFIO.
        - During an upgrade, the service keeps looking after its other devices while
          it waits for a scrub to end.
        - 'With ``owner: libvirt``, a device whose release the hook could not record
          no longer stays assigned.'
        - bar - a small memory that repeats across its BAR no longer passes for all
          of it.
        - bmc_firmware - an upload with ``src`` no longer fails when it takes longer
          than ``timeout``.
      major_changes:
        - New playbook ``scrub``, which retries, holds and rebaselines the devices
          of a fleet.
        - New scrub methods ``nvme``, ``nvidia``, ``cuda``, ``fpga``, ``service_vm``
          and ``command``. Each step takes settings.
      minor_changes:
        - Firmware evidence also covers NVMe slots, VBIOS and InfoROM versions, and
          an FPGA's flash counter.
        - The scrub service writes Prometheus metrics, and logs what the hook and
          operators do.
        - accel-scrub - new commands ``history``, ``retry``, ``hold``, ``unhold``
          and ``rebaseline``, all with ``--json``.
        - libvirt may run in a container. Its call of the hook is proven again whenever
          it restarts.
        - scrub - new options ``version``, ``erase``, ``server`` and ``skip_tenants``.
        - scrub_info - also returns ``progress``, ``serial``, ``settings``, ``fixed``
          and ``needs_consent``.
      release_summary: GPUs, drives and FPGAs can be scrubbed, and so offered to tenants.
        The ledger has format 2, and format 1 still opens.
      security_fixes:
        - protect role - each host gets an application credential of its own, which
          can write only its own devices' inventories. Until now every host had a
          copy of ``accel_scrub_cloud``, with which it could open any provider.
    fragments:
      - credential.yml
      - scrub.yml
    modules:
      - description: Load a bitstream into FPGAs that are on their own driver
        name: fpga_image
        namespace: ''
      - description: Make a host's own application credential for Placement
        name: scrub_credential
        namespace: ''
    objects:
      role:
        - description: Scrub again, hold or rebaseline enrolled devices
          name: scrub
          namespace: null
    plugins:
      filter:
        - description: Keep the devices that an operator has named
          name: narrow_devices
          namespace: null
    release_date: '2027-01-02'
  0.3.0:
    changes:
      breaking_changes:
        - 'With ``accel_cloud`` set, Placement is also read for a host whose devices
          all have ``owner: libvirt``, to see that nothing else offers them. Unset
          it for hosts that are not in that cloud.'
        - register role - it refuses a Nova that is older than 32, a ``device_spec``
          or alias of yours that overlaps its own, and lines that would keep nova-compute
          from starting. Remove or narrow the line that it names.
        - register role - it refuses a device that another service offers, or that
          the compute node itself seems to count. Take it from that service, run ``acme.accel.reshape``,
          or set ``accel_flat_classes=none``.
      bugfixes:
        - device_providers - runs at the same time no longer fail each other.
        - register role - its aliases kept nova-compute from starting, unless that
          host's own files set ``pci_in_placement``. They now have their devices'
          ids, so the next run restarts nova-compute once.
        - register role - when a host's last device for Nova gets another owner, it
          leaves Nova's settings.
      major_changes:
        - New playbooks ``audit``, ``controllers``, ``decommission`` and ``reshape``.
      minor_changes:
        - A host that knows only its short name finds a compute node that has its
          full name.
        - device_providers - keeps an aggregate for each owner, in a cloud with more
          than Nova. New states ``closed`` and ``released``.
        - pci_info - takes several ``matches`` at once, and returns all ``domains``.
        - placement_info - also returns other services' providers, findings, and allocation
          candidates by owner.
        - register role - with ``accel_kolla_config_dir``, it writes kolla-ansible's
          overrides.
        - scrub - new states ``withdrawn`` and ``absent``.
        - scrub_credential - new state ``absent``.
        - scrub_info - new option ``health``, and new state ``decommissioned``.
      release_summary: Real Nova judges the providers and settings. Older clouds can
        be reshaped, fleets audited, and devices decommissioned.
    fragments:
      - placement.yml
    modules:
      - description: Read Nova's version and PCI settings on a host
        name: nova_info
        namespace: ''
      - description: Move a host's accelerators from a flat count to a provider each
        name: placement_reshape
        namespace: ''
      - description: See whether a host's credential for Placement will last
        name: scrub_credential_info
        namespace: ''
    objects:
      role:
        - description: Compare inventory, host, ledger and Placement, and report what
            is wrong
          name: audit
          namespace: null
        - description: Give Nova's controllers the aliases, and have them schedule
            devices in Placement
          name: controllers
          namespace: null
        - description: Close, scrub and give back a host's devices
          name: decommission
          namespace: null
        - description: Check, write and apply nova\-compute's PCI settings
          name: nova_settings
          namespace: null
        - description: Read nova\-compute's PCI settings, for the controllers' step
          name: pci_survey
          namespace: null
        - description: Move a host's accelerators from a flat count, or from none,
            to a provider each
          name: reshape
          namespace: null
    plugins:
      filter:
        - description: Join the audits of all servers
          name: audit_report
          namespace: null
        - description: Compare what an audit saw of one server
          name: audit_server
          namespace: null
        - description: Choose the devices to decommission
          name: leaving_devices
          namespace: null
        - description: Say whether a list of globs names a server
          name: names_server
          namespace: null
        - description: Work out nova\-compute's PCI settings
          name: nova_compute_settings
          namespace: null
        - description: Work out the PCI settings of Nova's controllers
          name: nova_controller_settings
          namespace: null
        - description: Take classes and traits out of Nova's provider configuration
          name: without_flat_counts
          namespace: null
    release_date: '2027-01-02'
  0.4.0:
    changes:
      major_changes:
        - An entry of ``accel_devices`` can have ``owner`` ``cyborg``.
        - New playbook ``tenancy``, with ``accel_quotas`` and ``accel_flavors``. The
          first quota moves Nova to unified limits, after which compute quotas are
          set with ``openstack limit``.
      minor_changes:
        - audit role - reports leaked accelerator requests, and each project's use
          of its quotas. A finding can have the server ``(cloud)``.
        - device_providers - new state ``gated``.
        - nova_info - also returns the quota driver, and who Nova logs in to Placement
          as.
      release_summary: Projects get quotas on devices, flavors get their devices from
        the inventory, and Cyborg can own devices.
    fragments:
      - tenancy.yml
    modules:
      - description: Give a flavor its devices, whoever owns them
        name: accelerator_flavor
        namespace: ''
      - description: Limit how many devices of a class each project may have
        name: accelerator_quota
        namespace: ''
      - description: Show each project's use of its limits on devices
        name: accelerator_quota_info
        namespace: ''
      - description: Create, bind, unbind and delete Cyborg's accelerator requests
        name: accelerator_request
        namespace: ''
      - description: List Cyborg's accelerator requests
        name: accelerator_request_info
        namespace: ''
      - description: Read which devices cyborg\-agent is told to offer
        name: cyborg_info
        namespace: ''
      - description: Have a device profile in Cyborg
        name: device_profile
        namespace: ''
      - description: Copy Nova's own quotas into Keystone, before it changes to unified
          limits
        name: unified_limits
        namespace: ''
    objects:
      role:
        - description: Write a drop\-in on one of Nova's controllers, and restart
            its services with it
          name: controller_settings
          namespace: null
        - description: Check, write and apply cyborg\-agent's settings
          name: cyborg_settings
          namespace: null
        - description: Give Nova's controllers the unified limits driver
          name: quota_driver
          namespace: null
        - description: Set the limits on devices, and give flavors their devices
          name: tenancy
          namespace: null
    plugins:
      filter:
        - description: Work out cyborg\-agent's settings
          name: cyborg_agent_settings
          namespace: null
        - description: Work out the quota settings of Nova's controllers
          name: nova_quota_settings
          namespace: null
    release_date: '2027-01-02'
  0.5.0:
    changes:
      bugfixes:
        - provision role - an empty ``accel_boot_timeout`` or ``accel_install_timeout``,
          as a survey gives, means the default.
      major_changes:
        - New playbooks ``ironic_hook`` and ``metal3_hook``, which hold a server while
          its cards are brought up.
        - The source repository's ``deploy/`` has an execution environment, AWX's
          credential types and templates, and Metal3's manifests.
      minor_changes:
        - The collection now lists the Python library ``kubernetes``. Only Metal3
          needs it.
        - The playbooks leave each server's outcome as a ``set_stats`` artifact.
        - provision role - takes missing logins from ``accel_bmc_defaults``, ``accel_card_bmc_defaults``
          and ``ACCEL_CARD_BMC_*``.
      release_summary: Hooks and inventory plugins for Ironic and Metal3, and configuration
        for AWX.
    fragments:
      - hooks.yml
    modules:
      - description: Hold an Ironic node while its cards are brought up, and hand
          it back
        name: ironic_gate
        namespace: ''
      - description: Hold a paused BareMetalHost while its cards are brought up, and
          release it
        name: metal3_gate
        namespace: ''
    objects:
      role:
        - description: Bring up the cards of a server that a hook holds, and report
            on it
          name: gate
          namespace: null
        - description: Hold a node in Ironic, bring up its cards, and provide it
          name: ironic_hook
          namespace: null
        - description: Bring up the cards of a paused BareMetalHost, and release it
          name: metal3_hook
          namespace: null
    plugins:
      filter:
        - description: Say what each card runs
          name: card_results
          namespace: null
      inventory:
        - description: Ironic's nodes, each with its cards
          name: ironic
          namespace: null
        - description: Metal3's BareMetalHosts, each with its cards
          name: metal3
          namespace: null
      lookup:
        - description: Read a BareMetalHost's BMC and cards, with the logins in their
            Secrets
          name: metal3_bmcs
          namespace: null
        - description: Name this run of Ansible, as the holder of a gate
          name: this_run
          namespace: null
    release_date: '2027-01-02'
  0.6.0:
    changes:
      major_changes:
        - The BMC and cloud modules run inside the controller's worker, unless a task
          is delegated to another machine or Python, or has ``async``, ``become``
          or ``environment``.
        - provision - ``accel_max_installs`` caps the installs in flight. It applies
          to the hooks too.
        - provision - ``accel_serial`` takes the servers in batches, and a failure
          stops the later ones.
        - provision - prints each card's stage and percentage as they change, and
          ends with a table of outcomes and times.
      minor_changes:
        - A task keeps one connection to each BMC. Its polls have jitter, and it honours
          ``Retry-After``.
        - Set ``internal_poll_interval = 0.05`` under ``[defaults]`` in your ``ansible.cfg``,
          or a run that waits takes a whole core. ``deploy/metal3/cronjob.yml`` has
          it, so apply that again.
        - The collection needs ``requests`` 2.32.3 or later. If you installed it with
          ``ansible-galaxy``, run ``pip install -r`` on its ``requirements.txt`` again.
        - audit - logs in once for each server, and lists the cloud once for all short
          names.
        - bmc_server - takes ``max_installs``, and returns ``elapsed``.
        - placement_info - takes ``full_names``.
        - provision - a card that is not declared is reported as a warning.
        - provision - the artifact of a server that is ``unfinished`` has the ``reason``.
          Its failure is shown when it happens and again at the end, so the recap
          counts it as rescued and as failed.
      release_summary: A thousand servers from one controller, with progress, a cap
        on installs, and batches.
      removed_features:
        - The filters ``card_waves``, ``consent_flags`` and ``inventory_problems``,
          which were for the collection's own roles.
    fragments:
      - fleet.yml
    modules:
      - description: Check a server's variables
        name: check_inventory
        namespace: ''
      - description: Give AWX a server's outcome
        name: note_outcome
        namespace: ''
      - description: Show what became of each server and card
        name: provision_report
        namespace: ''
      - description: Bring all of a server's cards to their modes and versions, side
          by side
        name: server_cards
        namespace: ''
    plugins:
      filter:
        - description: Give the sizes of a rollout's batches
          name: batches
          namespace: null
    release_date: '2027-01-04'
  0.7.0:
    changes:
      breaking_changes:
        - A relaunched AWX job fails if it has consent to erase, reinstall or interrupt.
          Launch its template anew.
        - A sliced AWX job erases nothing unless ``acme.accel.check`` has run before
          it in its workflow. Import ``deploy/awx/templates.yml`` again, and use the
          workflow ``rollout``.
        - An entry of those variables that names no server, card or drive of the inventory
          is an error, and so is a list that ``-e`` has cut at a space. Correct the
          entry, or take it out.
        - Brackets in consent, ``accel_rearm`` and ``accel_decommission`` are a range,
          as in an inventory file, and no longer a set of characters. Write ``gpu0[1:3]``
          for ``gpu0[1-3]`` or ``gpu0[123]``.
        - Two servers or cards that lead to the same system are refused. Where one
          BMC has several systems, add each one's path to its address.
        - bmc_firmware - a BlueField's ``DPU_OS`` is refused, because a bundle erases
          the card. Use ``nested_device``.
        - bmc_firmware - a component that the BMC marks as not updatable is refused.
          If it comes in another component's package, name that one, or set ``send_target``
          to false.
        - bmc_firmware - the firmware of the manager on a tray of GPUs is no longer
          taken for the BMC's own. Give ``interrupt`` to update it under a running
          server.
        - bmc_server - ``installed`` needs proof of a second boot on every BMC, and
          a reinstall fails without it. Have the installer end with a real reboot.
          A reinstall also fails if the SSH host key stays the same. If your image
          keeps the keys, run again without ``accel_reinstall``.
        - bmc_server - a server whose BMC says that an OS runs while its probe is
          silent is no longer restarted or erased, with any consent. Mend the probe,
          or turn the server off and give ``accel_reinstall``.
        - bmc_server - a server whose probe answers while its BMC says off or setup
          fails. Correct the address of the server or of its BMC.
        - ironic_hook, ironic_gate - a node that is in ``enroll`` or ``manageable``
          is left alone, because ``provide`` erases it. Give ``accel_erase=SERVER:os``
          once for each new node, and for any that an earlier release left held or
          failed.
        - nested_device, server_cards - a BlueField's install no longer turns off
          the host's rshim, and the BMC gives rshim back afterwards. If you relied
          on that to lock the host out, set ``HostRshim`` to ``Disabled`` on the card's
          BMC.
        - provision - no OS is started on a standard DPU that has neither ``ready``
          nor ``BootProgress``, because nothing shows that the card is up. Give it
          ``ready``.
      bugfixes:
        - A BMC that is away for a few seconds no longer fails a task.
        - A GPU that is lent to NVIDIA's kernel module goes to the driver ``nvidia``.
          It went to ``nvidia-nvswitch``, so it could not be enrolled. Any other module
          that has several drivers is handled too.
        - A worker ends when its run is killed or its terminal is closed, and Ctrl-C
          closes its sessions.
        - In consent, ``!gpu01`` now subtracts that server. It was ignored, and the
          server could be reinstalled.
        - In consent, ``gpu[10:12]`` now names gpu10 to gpu12. It named gpu0, gpu1
          and gpu2.
        - bmc_firmware - check mode no longer plans a fetch that the BMC cannot do.
        - bmc_firmware - do not take somebody else's job for this update, or restart
          the BMC while one runs.
        - bmc_firmware - follow a component whose id holds its version.
        - bmc_firmware - recognise the BMC's own firmware on an iLO and a DGX, and
          restart the BMC in a way that it offers.
        - bmc_firmware - report a job that waits for the server's restart, instead
          of waiting for all of ``install_timeout``.
        - bmc_firmware, nested_device - a BMC whose clock has gone back since its
          last update can be updated.
        - bmc_info - finds all four GPUs of a GB300, and a DPU that is named after
          its riser.
        - bmc_info, server_cards - a resource that the BMC forbids is an error that
          names its cause, and not an empty list.
        - bmc_server - a probe with no name, no route or no jump host no longer leads
          to a reset, an erase or a suggestion of one.
        - bmc_server - a run that was killed with a server in setup can be run again
          on a BMC that does not report setup.
        - bmc_server - a second run no longer resets a server that the first is installing.
        - bmc_server - an image that was left in the drive no longer passes for an
          install, or prevents a reinstall.
        - bmc_server - the image and the overrides are tried before an OS is stopped.
          A failure leaves neither behind, says what state the server is in, and reports
          ``changed`` truly.
        - nested_device - a BlueField with BMC 23.10 is seen to be running, and is
          refused an install that its BMC cannot fetch.
        - nested_device - an IPU is known by the UUID of its service root, and is
          refused an image that is not on HTTPS.
        - nested_device, server_cards - a card is not erased when its probe could
          not have succeeded, or when its probe and its BMC disagree.
        - nested_device, server_cards - an image left in a card's drive, or an ignored
          override, no longer passes for an install.
        - server_cards - one card's failure no longer leaves another with its installer
          armed.
      major_changes:
        - bmc_server - follows the rules of iDRAC 9 and 10, iLO 5 to 7, XCC, Supermicro,
          AMI and OpenBMC for overrides, virtual media and resets.
      minor_changes:
        - A variable such as ``acel_ironic_node`` or ``accel_bcm`` fails its server
          with the right name, unless a template uses it.
        - The inventory plugins give an inspected server its serial number as ``accel_bmc.serial``,
          unless ``serials`` is false.
        - The playbook ``check`` checks the whole inventory and any consent, asks
          each BMC which system it is, and changes nothing.
        - The probe follows Ansible's SSH settings, OpenSSH's configuration and any
          jump host. The lookup ``ssh_probe`` gives it to a playbook of your own.
        - bmc_firmware - add ``serial``, which the BMC must report before any write.
        - bmc_firmware - return ``pending`` with a failure whose update waits for
          a restart.
        - bmc_firmware - send the parameters that an iDRAC, an iLO, an XCC, a Supermicro,
          a DGX, a GH200, a GB300 and a BlueField want, and upload to an iLO in its
          own form.
        - bmc_firmware - wait for a root of trust's background copy, and reset a BlueField's
          after its update.
        - bmc_info, bmc_server, server_cards - add ``serial``, which the BMC must
          report. The inventory has it as ``accel_bmc.serial``.
        - bmc_server - a request for consent shows the server's maker, model and serial
          number.
        - bmc_server - add ``cards``, which must be up before any OS starts. The reset
          that leaves setup is rehearsed, and refused if the cards would be late.
        - nested_device, server_cards - a request for consent shows the card's maker,
          model and serial number.
        - server_cards - add ``ready`` and ``image``, by which it checks the server
          before it stops it.
        - server_cards - reads a BlueField's NIC firmware back after an install, and
          cycles the server's power in setup if it has not changed. ``nested_device``
          returns ``nic_firmware`` and ``needs_power_cycle``.
      release_summary: '``provision`` installs servers with the BMCs of Dell, HPE,
        Lenovo, Supermicro, AMI and NVIDIA, as far as simulations of them show, and
        refuses the slips that could reset or erase the wrong one.'
      security_fixes:
        - A password that Ansible takes for a template is no longer printed. The failure
          names its variable and the remedy.
        - The query of an image's URL, which may hold a signature, is masked in all
          output.
    fragments:
      - cards.yml
      - drivers.yml
      - firmware-on-each-make.yml
      - servers.yml
      - the-right-server.yml
    modules:
      - description: Check a server's variables, and that its BMCs are no other server's
        name: check_bmc
        namespace: ''
    objects:
      role:
        - description: Check that consent names servers, and that no two servers or
            cards are the same
          name: check
          namespace: null
    plugins:
      lookup:
        - description: The probe that reaches this host as Ansible's own SSH connection
            does
          name: ssh_probe
          namespace: null
    release_date: '2027-01-08'
  0.8.0:
    changes:
      breaking_changes:
        - A clean device that a domain is defined with is that domain's, except for
          memory with ``owner`` libvirt.
        - 'A device that is enrolled again after a reinstall needs a ``firmware_version``
          or a rebaseline, unless its provider has its baseline. Under AWX, so does
          every new device with ``owner: libvirt``. Run ``site`` before you reinstall
          a host, so that its baselines are kept.'
        - A device that is unplugged from its running tenant is locked. Run ``accel-scrub
          unlock`` before you plug it in again.
        - 'A drive is scrubbed 300 s after its tenancy seems over. For a scrub at
          once, declare ``grace: 0``.'
        - A drive whose allocation vanished while its guest was still there, as after
          a delete while nova-compute was down, is scrubbed only after ``accel-scrub
          retry --erase``.
        - A rebaseline of a device whose firmware is in doubt must name the version
          that it accepts. Add ``accel_firmware_version`` or ``--version``; the refusal
          shows what the device has.
        - An empty ``accel_scrub_devices`` is an error. Leave it unset, or give ``all``.
          In AWX, import ``deploy/awx/templates.yml`` again, and answer ``all``.
        - An unhold ends only your own hold. To end another's, give that name as ``accel_hold_by``
          or ``--by``. To call off a decommission, give the reason ``decommission``.
        - Clean devices are scrubbed again after the service has been stopped. Use
          ``systemctl restart`` where that will do.
        - '``scrub`` and ``protect`` fail on a host that has no libvirt, or no compute
          node in Placement. Use ``site`` for hosts that are not deployed yet.'
        - register, reshape, decommission - a host is refused if a provider configuration
          of yours names a whole device's provider, because Nova allows one entry
          for each, or if nova-compute does not read its provider configurations from
          the host.
      bugfixes:
        - A drive is no longer erased when Placement has forgotten its tenant and
          that tenant reboots.
        - A drive is no longer erased while a domain is defined with it.
        - The first certificate after a rebaseline says ``rebaselined``, with the
          quarantine and both versions, and not ``matched``.
      major_changes:
        - The service locks each device that is not clean, or not in its tenant's
          hands, by keeping its VFIO group open. Whatever gets past that is an incident,
          which ``accel-scrub status``, the metrics and ``audit`` show until it is
          cleared.
      minor_changes:
        - A hold has a reason, a time and who set it. See ``accel_hold_reason`` and
          ``--reason``. It works while Placement is down.
        - Add ``firmware_version`` and ``grace`` to ``accel_devices``.
        - The ledger has format 3. Formats 1 and 2 open as they are.
        - The service's processes share one listing of providers and one login, and
          pause after a refusal.
        - accel-scrub - add ``clear`` and ``unlock``. ``status`` says under each closed
          device why it is closed, and what to do.
        - accel-scrub - one device's history reads only its own rows, and keeps no
          hook waiting.
        - audit - add the findings ``incident`` and ``moved_unscrubbed``, and show
          each device's holds.
        - audit - the finding ``remade_provider`` names each provider that Nova has
          made anew.
        - pci_info - return ``system_uuid``.
      release_summary: The kernel now keeps a dirty device from every guest, a reinstall
        no longer makes a card's firmware trusted, and an idle host sends Placement
        at most four requests a minute. To upgrade, run ``site``; tenants keep running.
      security_fixes:
        - A hot-plug is no longer missed while Placement is slow.
        - A hot-plug, a libvirt without the hook and a bare QEMU can no longer open
          a dirty device or a stopped tenant's.
        - A provider that is opened during a scrub is closed again.
        - A reinstall or a lost ledger forgets neither a firmware baseline nor a quarantine.
        - The functions of one card go to one tenant, and are scrubbed together.
        - The hook reads NVMe backing stores and QEMU's own arguments, and refuses
          a clean device that is on a host driver.
        - The metrics file is not written through a link.
        - libvirt can no longer give a used device to a host driver.
        - register - no alias finds a provider that Nova has made anew, which is born
          open, until ``site`` has closed it. A whole device's provider now gets its
          alias's trait by UUID, from ``acme-accel.yaml`` in Nova's ``provider_config_location``.
          The first run restarts nova-compute once. Hosts that kolla-ansible deploys
          are unchanged.
    fragments:
      - agent.yml
      - remade-providers.yml
    modules:
      - description: Keep off a host what must outlast its ledger
        name: scrub_record
        namespace: ''
    objects:
      role:
        - description: Keep off a host what must outlast its ledger
          name: off_host
          namespace: null
    release_date: '2027-01-08'
