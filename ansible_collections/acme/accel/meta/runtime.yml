---
requires_ansible: ">=2.19.0"
action_groups:
  bmc: [bmc_firmware, bmc_info, bmc_server, nested_device]
  cloud: [device_providers, placement_info, placement_reshape, scrub_credential, scrub_credential_info]
  host: [fpga_image, kernel_iommu, nova_info, pci_info, scrub, scrub_info, vfio_binding, virtual_functions]
