---
argument_specs:
  main:
    short_description: Bring up a server's cards over Redfish, and then its operating system
    description:
      - Runs on the controller. Use it in a play with the C(host_pinned) strategy, so that no server waits for another.
      - Its BMCs and cards are in C(accel_bmc) and C(accel_nested), which the role C(acme.accel.check) describes.
    # Nothing that holds a password is listed: Ansible would render it before the role's own check, and quote it on failure.
    options:
      accel_image:
        description: The URL of an unattended installer. Leave it out where something else installs the OS.
        type: str
      accel_ready:
        description: The C(host) and C(port) that answer once the OS is up. The default is the server's SSH address.
        type: dict
      accel_boot_timeout:
        description: Seconds that a boot of the server or of a card may take.
        type: raw
      accel_install_timeout:
        description: Seconds that an install may take.
        type: raw
      accel_max_installs:
        description: How many cards and operating systems may install at once.
        type: raw
        version_added: 0.6.0
      accel_serial:
        description: The sizes of the batches in which the playbook C(provision) takes the servers, such as V(1,10,25%).
        type: raw
        version_added: 0.6.0
