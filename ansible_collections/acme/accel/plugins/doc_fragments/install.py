class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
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

    IMAGE = r"""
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
"""

    CAP = r"""
options:
  max_installs:
    description:
      - How many cards and operating systems may install at once, among all of this user's tasks on this machine that
        give it. A server waits for its turn before it is stopped.
    type: int
    version_added: 0.6.0
"""
