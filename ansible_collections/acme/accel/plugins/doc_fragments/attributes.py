class ModuleDocFragment:
    READS = r"""
options: {}
attributes:
  check_mode:
    description: Runs in check mode.
    support: full
    details: It never changes anything.
  diff_mode:
    description: Shows what changes.
    support: N/A
    details: It never changes anything.
"""

    WRITES = r"""
options: {}
attributes:
  check_mode:
    description: Says what it would change, and writes nothing.
    support: full
  diff_mode:
    description: Shows what changes.
    support: full
"""
