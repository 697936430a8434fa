---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: acme-accel
  namespace: metal3
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: acme-accel
  namespace: metal3
rules:
  # The admission policy narrows `patch` to labels and annotations.
  - apiGroups: [metal3.io]
    resources: [baremetalhosts]
    verbs: [get, list, patch]
  # If the namespace has Secrets other than BMC logins, name those that the hook needs in `resourceNames`.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: acme-accel
  namespace: metal3
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: acme-accel
subjects:
  - kind: ServiceAccount
    name: acme-accel
    namespace: metal3
