---
argument_specs:
  main:
    short_description: Keep off a host what must outlast its ledger
    version_added: 0.8.0
    description:
      - The part that C(protect) and C(scrub) share.
    options: {}
