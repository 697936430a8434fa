"""The server's operating system: Debian under QEMU, with an IOMMU, libvirt and a stand-in for Nova."""
