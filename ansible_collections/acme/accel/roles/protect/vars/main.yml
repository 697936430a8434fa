---
__protect_credential: "{{ lookup('acme.accel.host_credential', accel_scrub_cloud, accel_cloud) }}"
