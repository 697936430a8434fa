---
requires_ansible: ">=2.19.0"
action_groups:
  bmc: [bmc_firmware, bmc_info, bmc_server, nested_device, server_cards]
  cloud:
    - accelerator_flavor
    - accelerator_quota
    - accelerator_quota_info
    - accelerator_request
    - accelerator_request_info
    - device_profile
    - device_providers
    - ironic_gate
    - placement_info
    - placement_reshape
    - scrub_credential
    - scrub_credential_info
    - scrub_record
    - unified_limits
  kubernetes: [metal3_gate]
  host: [cyborg_info, fpga_image, kernel_iommu, nova_info, pci_info, scrub, scrub_info, vfio_binding, virtual_functions]
