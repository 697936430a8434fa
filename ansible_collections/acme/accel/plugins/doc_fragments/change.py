class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  server:
    description: The server's name, as consent gives it.
    type: str
    required: true
  held:
    description: An earlier task has put the server in firmware setup, so no OS is running that could be interrupted.
    type: bool
    default: false
  interrupt:
    description: The servers that may be interrupted while they run. Globs, ranges and C(!) work.
    type: list
    elements: str
    default: []
  boot_timeout:
    description: Seconds that a boot may take. Only after this does silence count.
    type: int
    default: 900
  install_timeout:
    description: Seconds that an install may take, with the boot that follows it.
    type: int
    default: 3600
"""
