---
# Copy this, and keep what you need: a stage with nothing declared is skipped. docs/inventory.md has every key.
accel_servers:
  hosts:
    # A server with two cards. They are installed and healthy before the server's OS starts.
    gpu01:
      ansible_host: gpu01.example.org
      accel_bmc:
        address: gpu01-bmc.example.org
        # Optional. Nothing is written unless the BMC reports it.
        serial: 7XK2Q93
        username: root
        password: "{{ vault_bmc_password }}"
        ca_path: /etc/pki/bmc-ca.pem
      # An unattended installer. It runs only with -e accel_erase=gpu01:os.
      accel_image: https://images.example.org/compute.iso
      accel_nested:
        - name: dpu0
          bmc:
            address: gpu01-dpu0.example.org
            username: root
            password: "{{ vault_dpu_password }}"
            ca_path: /etc/pki/bmc-ca.pem
          image: http://images.example.org/bf-bundle-2.9.0.bfb
          version: bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod
          mode: dpu
        # An Intel IPU reports no version and no serial number, so it needs a probe and its system's UUID.
        - name: ipu0
          bmc:
            address: gpu01-ipu0.example.org:8443
            username: root
            password: "{{ vault_ipu_password }}"
            ca_path: /etc/pki/bmc-ca.pem
          image: https://images.example.org/ipu.iso
          serial: 00000000-0000-0000-0000-000000000000
          ready: {host: gpu01-acc0.example.org}
          after: [dpu0]

    # A server that something else has installed.
    gpu02:
      ansible_host: gpu02.example.org

  vars:
    # Entries of clouds.yaml. Each host gets a credential of its own, made from the second.
    accel_cloud: production
    accel_scrub_cloud: accel-gate
    accel_devices:
      # The name is also the Nova alias. Quote ids and addresses, or YAML makes numbers of them.
      # NVIDIA GPUs and drives have default steps: see docs/methods.md.
      - name: h100
        match: {kind: gpu, vendor: nvidia}
        count: 8
      # A drive's first scrub runs only with -e accel_erase=gpu01:drives.
      - name: scratch
        match: {kind: nvme, address: ["0000:3b:00.0", "0000:5e:00.0"]}
      - name: u250
        match: {vendor: xilinx, device_id: "5005"}
        scrub:
          - fpga: {image: /srv/bitstreams/scrub.xclbin, bars: [4]}

# For acme.accel.controllers and acme.accel.tenancy: see docs/nova.md.
accel_controllers:
  hosts:
    ctl01:
      ansible_host: ctl01.example.org
  vars:
    accel_cloud: production

# The compute hosts that are not in accel_servers. Only their settings are read.
accel_computes:
  hosts:
    cpu01:
      ansible_host: cpu01.example.org

# For acme.accel.tenancy: see docs/tenancy.md. Servers and controllers both need to see these.
all:
  vars:
    accel_quotas:
      - resource_class: PGPU
        default: 0
        projects: {research: 8, rendering: 2}
    accel_flavors:
      - name: g2.h100
        vcpus: 32
        ram: 262144
        disk: 100
        devices:
          - {name: h100, count: 2}
          - {name: scratch}
