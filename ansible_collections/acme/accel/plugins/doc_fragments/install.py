class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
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
"""
