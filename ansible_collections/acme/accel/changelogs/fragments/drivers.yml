---
bugfixes:
  - >-
    A GPU that is lent to NVIDIA's kernel module goes to the driver ``nvidia``. It went to ``nvidia-nvswitch``, so it could
    not be enrolled. Any other module that has several drivers is handled too.
