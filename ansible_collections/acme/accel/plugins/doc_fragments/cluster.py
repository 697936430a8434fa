class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements: [kubernetes]
options:
  kubeconfig:
    description:
      - A kubeconfig file. Without it, C(KUBECONFIG), C(~/.kube/config) and the pod's own account are tried in turn.
      - Falls back to E(K8S_AUTH_KUBECONFIG).
    type: path
  context:
    description:
      - A context in the kubeconfig.
      - Falls back to E(K8S_AUTH_CONTEXT).
    type: str
  host:
    description:
      - The API server's URL. It is used only without O(kubeconfig).
      - Falls back to E(K8S_AUTH_HOST).
    type: str
  api_key:
    description:
      - With O(host), a bearer token.
      - Falls back to E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description:
      - With O(host), a PEM file with the authority that signed its certificate.
      - Falls back to E(K8S_AUTH_SSL_CA_CERT).
    type: path
  validate_certs:
    description:
      - With O(host), whether to verify its certificate.
      - Falls back to E(K8S_AUTH_VERIFY_SSL).
    type: bool
    default: true
"""
