---
# The lab that `make lab-up` starts. Its ports and passwords are new each time, so they are read from lab.json.
accel_servers:
  hosts:
    gpu01:
      ansible_host: 127.0.0.1
      ansible_port: "{{ lab.ssh_port }}"
      ansible_user: root
      ansible_ssh_common_args: "{{ lab.ssh_options }}"
      ansible_python_interpreter: /usr/bin/python3
      ansible_timeout: 60
      accel_bmc: "{{ lab.bmcs.gpu01 }}"
      accel_image: https://images.example.org/compute.iso
      accel_nested:
        - name: dpu0
          bmc: "{{ lab.bmcs.dpu0 }}"
          image: http://images.example.org/bf-bundle-2.9.0.bfb
          version: bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod
        - name: dpu1
          bmc: "{{ lab.bmcs.dpu1 }}"
          image: http://images.example.org/bf-bundle-2.9.0.bfb
          version: bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod
  vars:
    lab: "{{ lookup('file', lookup('env', 'ACCEL_LAB_DIR', default=inventory_dir ~ '/../../.lab') ~ '/lab.json') | from_json }}"
    accel_boot_timeout: 90
    accel_install_timeout: 600
    accel_cloud: "{{ lab.cloud }}"
    accel_scrub_cloud: "{{ lab.scrub_cloud }}"
    accel_devices:
      - name: memory
        match: {vendor_id: 1af4, device_id: "1110", address: ["01:00.0", "02:00.0"]}
        count: 2
