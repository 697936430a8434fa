class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements: [sushy]
options:
  address:
    description:
      - The BMC, with or without scheme, port or C(/redfish/v1/Systems/ID), or in one of Metal3's Redfish forms.
      - Credentials go to no other address, whatever the BMC links or redirects to.
      - Falls back to E(ACCEL_BMC_ADDRESS).
    type: str
    required: true
  username:
    description: The BMC's user. Falls back to E(ACCEL_BMC_USERNAME).
    type: str
    required: true
  password:
    description: That user's password. A wrong one is tried once. Falls back to E(ACCEL_BMC_PASSWORD).
    type: str
    required: true
  ca_path:
    description: A PEM file with the authority that signed the BMC's certificate. Falls back to E(ACCEL_BMC_CA_PATH).
    type: path
  validate_certs:
    description: Whether to verify the BMC's certificate. Falls back to E(ACCEL_BMC_VALIDATE_CERTS).
    type: bool
    default: true
  timeout:
    description: Seconds that one request may take. Falls back to E(ACCEL_BMC_TIMEOUT).
    type: int
    default: 30
"""

    SERVER = r"""
options:
  serial:
    description:
      - The server's serial number, or a Dell's service tag. If the BMC does not report it, the task fails before any
        write.
    type: str
    version_added: 0.7.0
"""
