---
argument_specs:
  main:
    short_description: Check a server's variables before anything is touched
    description:
      - Fails a server whose C(accel_) variables have a misspelt key or a value that cannot be used. The other roles depend on it.
    options:
      accel_interrupt:
        description: The running servers that this run may restart, as a list or separated by commas. Globs, ranges and C(!) are allowed.
        type: raw
      accel_erase:
        description:
          - The targets that this run may install when they do not answer, each as C(SERVER:os) or C(SERVER:CARD).
          - C(SERVER:drives) allows the first scrub of its drives.
        type: raw
      accel_reinstall:
        description: The targets that this run installs even though they answer, in the same form.
        type: raw
      accel_source_problem:
        description: Set by an inventory plugin for a server whose declaration it cannot use.
        type: str
