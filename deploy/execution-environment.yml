---
# For AWX and for the CronJob. In this directory: ansible-builder build --tag acme-accel-ee
version: 3
images:
  base_image:
    name: fedora:43
dependencies:
  python_interpreter:
    package_system: python3
  ansible_core:
    package_pip: ansible-core>=2.19
  ansible_runner:
    package_pip: ansible-runner
  # The collection brings its own requirements.txt.
  galaxy:
    collections:
      - name: /tmp/acme-accel
        type: dir
  system:
    - openssh-clients
additional_build_files:
  - src: ../ansible_collections/acme/accel
    dest: acme-accel
additional_build_steps:
  prepend_galaxy:
    - COPY _build/acme-accel /tmp/acme-accel
