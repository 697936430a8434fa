---
__protect_settings: "{{ lookup('acme.accel.host_credential', accel_scrub_cloud, accel_cloud) }}"
__protect_whole: "{{ compute_node_cloud_devices | rejectattr('virtual_functions') | map(attribute='address') | list }}"
__protect_unreported: >-
  {{ compute_node_cyborg_devices | map(attribute='address') | reject('in', compute_node_cyborg_providers | map(attribute='address') | list) | list }}
__protect_login:
  auth:
    application_credential_id: "{{ protect_credential.id }}"
    application_credential_secret: >-
      {{ protect_new_secret if protect_credential is changed
         else (protect_installed.content | b64decode | from_json).auth.application_credential_secret }}
