class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  server:
    description: The server's name, as O(interrupt), O(erase) and O(reinstall) give it.
    type: str
    required: true
  held:
    description: An earlier task has put the server in firmware setup, so no OS is running that could be interrupted.
    type: bool
    default: false
  image:
    description: The URL of the image to install, which the BMC fetches. Without it, nothing is installed.
    type: str
  ready:
    description: A TCP port that accepts connections once the installed OS is up, and not while it installs.
    type: dict
    suboptions:
      host:
        description: Its host name or IP address.
        type: str
        required: true
      port:
        description: Its number.
        type: int
        default: 22
  interrupt:
    description: The servers that may be interrupted while they run. Globs are allowed.
    type: list
    elements: str
    default: []
  erase:
    description: The targets that may be installed when they do not answer, each as C(SERVER:os) or C(SERVER:CARD).
    type: list
    elements: str
    default: []
  reinstall:
    description: The targets to install even though they answer, in the same form.
    type: list
    elements: str
    default: []
  boot_timeout:
    description: Seconds that a boot may take. Only after this does silence count as no answer.
    type: int
    default: 900
  install_timeout:
    description: Seconds that an install may take, with the boot that follows it.
    type: int
    default: 3600
"""
