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
      ssh:
        description:
          - The OpenSSH command that reaches O(ready.host), with its options and without the host.
          - Its configuration then decides the address, the port and any jump host. Nothing logs in to the host.
        type: list
        elements: str
        version_added: 0.7.0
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

    CARDS = r"""
options:
  cards:
    description: The cards, as C(accel_nested) declares them.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: "Its name, as O(erase) and O(reinstall) give it.", type: str, required: true}
      bmc:
        description: Its own BMC. Leave it out for a DPU that is behind the server's.
        type: dict
        suboptions:
          address: {description: As O(address)., type: str, required: true}
          username: {description: As O(username)., type: str}
          password: {description: As O(password)., type: str}
          ca_path: {description: As O(ca_path)., type: path}
          validate_certs: {description: As O(validate_certs)., type: bool}
          timeout: {description: As O(timeout)., type: int}
      image: {description: "The URL of its bundle or ISO. Without it, the card is only checked.", type: str}
      version: {description: "What it reports once that is installed, in quotes.", type: raw}
      mode: {description: "V(dpu) or V(nic), for a BlueField.", type: str}
      serial: {description: "Its serial number or UUID, in quotes.", type: raw}
      ready:
        description: A TCP port that accepts connections once its OS is up.
        type: dict
        suboptions:
          host: {description: Its host name or IP address., type: str, required: true}
          port: {description: Its number., type: int, default: 22}
          ssh: {description: As O(ready.ssh)., type: list, elements: str}
      after: {description: The names of the cards that must be healthy before it is installed., type: raw}
  card_bmc:
    description:
      - Values for the keys that a card's C(bmc) leaves out.
      - Each falls back to its variable, such as E(ACCEL_CARD_BMC_PASSWORD), and then to such as E(ACCEL_BMC_PASSWORD).
    type: dict
    suboptions:
      username: {description: As O(username)., type: str}
      password: {description: As O(password)., type: str}
      ca_path: {description: As O(ca_path)., type: path}
      validate_certs: {description: As O(validate_certs)., type: bool, default: true}
      timeout: {description: As O(timeout)., type: int, default: 30}
"""
