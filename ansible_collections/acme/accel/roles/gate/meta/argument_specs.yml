---
argument_specs:
  main:
    short_description: Bring up the cards of a server that a hook holds, and report on it
    version_added: 0.5.0
    description:
      - The part that the hooks for Ironic and Metal3 share.
    options:
      accel_rearm:
        description: The servers to hold again although they have been released, as a list or separated by commas. Globs, ranges and C(!) work.
        type: raw
      accel_retry_after:
        description: Seconds for which a server that has failed is left alone.
        type: raw
