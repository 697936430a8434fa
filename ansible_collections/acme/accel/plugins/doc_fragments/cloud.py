class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements: [openstacksdk]
options:
  cloud:
    description:
      - The name of an entry in C(clouds.yaml), or a dictionary with the same keys as such an entry.
      - Without it, the C(OS_*) environment variables are used.
    type: raw
"""

    HYPERVISOR = r"""
options:
  hypervisor:
    description: The compute node's name. Its short or full form is tried too, and finding both is an error.
    type: str
    required: true
"""
