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
