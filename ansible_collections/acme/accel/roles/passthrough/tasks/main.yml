---
- name: Pass the devices through
  when: discovery_devices is defined
  become: true
  block:
    - name: Make the host boot with its IOMMU on
      acme.accel.kernel_iommu:
        server: "{{ inventory_hostname }}"
        interrupt: "{{ accel_interrupt | default([], true) }}"
        installed: "{{ provision_boot.installed | default(false) }}"
      register: passthrough_iommu

    - name: Reboot to turn the IOMMU on
      ansible.builtin.reboot:
        reboot_timeout: "{{ [accel_boot_timeout | default(900, true) | int, 300] | max }}"
      when: passthrough_iommu.reboot_required

    # In check mode there has been no reboot, so the devices would only be refused for want of an IOMMU.
    - name: Bind and split the devices
      when: not (ansible_check_mode and passthrough_iommu.reboot_required)
      block:
        - name: Bind the devices to vfio-pci
          acme.accel.vfio_binding:
            devices: "{{ discovery_devices | rejectattr('virtual_functions') | list }}"

        - name: Split the shared devices
          acme.accel.virtual_functions:
            devices: ["{{ item.address }}"]
            count: "{{ item.virtual_functions['count'] }}"
            vgpu_type: "{{ item.virtual_functions.vgpu_type | default(omit, true) }}"
          loop: "{{ discovery_devices | selectattr('virtual_functions') | list }}"
          loop_control:
            label: "{{ item.address }}"
