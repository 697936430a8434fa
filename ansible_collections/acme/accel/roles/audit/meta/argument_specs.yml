---
argument_specs:
  main:
    short_description: Compare inventory, host, ledger and Placement, and report what is wrong
    version_added: 0.3.0
    description:
      - It changes nothing but its two reports, and fails each server that has a finding.
    options:
      accel_audit_dir:
        description: The controller's directory for C(accel-audit.json) and C(accel-audit.html). The default is the current one.
        type: str
      accel_scrub_timeout:
        description: Seconds after which a scrub counts as stuck.
        type: raw
