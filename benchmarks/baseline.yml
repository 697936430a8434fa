---
# What an operator would write with community.general alone: the yardstick of cost.py.
- name: Boot the cards
  hosts: dpus
  gather_facts: false
  module_defaults: &logins
    community.general.redfish_command: &login
      baseuri: "{{ baseuri }}"
      username: "{{ username }}"
      password: "{{ password }}"
      timeout: 60
    community.general.redfish_info: *login
  tasks: &boot
    - name: Insert the image
      community.general.redfish_command:
        category: Systems
        command: VirtualMediaInsert
        virtual_media: {image_url: "{{ image }}", media_types: [CD]}

    - name: Boot from it once
      community.general.redfish_command:
        category: Systems
        command: SetOneTimeBoot
        bootdevice: Cd

    - name: Power on
      community.general.redfish_command:
        category: Systems
        command: PowerOn

    - name: Wait for power
      community.general.redfish_info:
        category: Systems
        command: GetSystemInventory
      register: found
      until: found.redfish_facts.system.entries[0][1].PowerState == "On"
      retries: 30
      delay: 5

    - name: Note that it has booted
      ansible.builtin.set_fact:
        booted: true

- name: Boot the servers
  hosts: servers
  gather_facts: false
  module_defaults: *logins
  pre_tasks:
    - name: Check that its cards have booted
      ansible.builtin.assert:
        that: hostvars[item].booted | default(false)
      loop: "{{ dpus }}"
  tasks: *boot
