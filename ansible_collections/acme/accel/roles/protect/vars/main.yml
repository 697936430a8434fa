---
__protect_settings: "{{ lookup('acme.accel.host_credential', accel_scrub_cloud, accel_cloud) }}"
__protect_login:
  auth:
    application_credential_id: "{{ protect_credential.id }}"
    application_credential_secret: >-
      {{ protect_new_secret if protect_credential is changed
         else (protect_installed.content | b64decode | from_json).auth.application_credential_secret }}
