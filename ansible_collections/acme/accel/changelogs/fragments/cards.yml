---
minor_changes:
  - >-
    server_cards - reads a BlueField's NIC firmware back after an install, and cycles the server's power in setup if it
    has not changed. ``nested_device`` returns ``nic_firmware`` and ``needs_power_cycle``.
  - nested_device, server_cards - a request for consent shows the card's maker, model and serial number.
breaking_changes:
  - >-
    nested_device, server_cards - a BlueField's install no longer turns off the host's rshim, and the BMC gives rshim
    back afterwards. If you relied on that to lock the host out, set ``HostRshim`` to ``Disabled`` on the card's BMC.
bugfixes:
  - bmc_info - finds all four GPUs of a GB300, and a DPU that is named after its riser.
  - bmc_info, server_cards - a resource that the BMC forbids is an error that names its cause, and not an empty list.
  - nested_device - an IPU is known by the UUID of its service root, and is refused an image that is not on HTTPS.
  - nested_device - a BlueField with BMC 23.10 is seen to be running, and is refused an install that its BMC cannot fetch.
  - >-
    nested_device, server_cards - a card is not erased when its probe could not have succeeded, or when its probe and
    its BMC disagree.
  - nested_device, server_cards - an image left in a card's drive, or an ignored override, no longer passes for an install.
  - server_cards - one card's failure no longer leaves another with its installer armed.
