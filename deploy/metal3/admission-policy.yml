---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: acme-accel
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [metal3.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [baremetalhosts]
  variables:
    # Before and after, so that one request cannot both lift the gate and set an image.
    - name: versions
      expression: "oldObject == null ? [object] : [oldObject, object]"
    - name: gated
      expression: >-
        variables.versions.exists(host,
          host.metadata.?annotations[?'baremetalhost.metal3.io/paused'].orValue('') == 'acme.accel'
          || host.metadata.?annotations[?'acme.accel/cards'].hasValue()
          || host.metadata.?annotations[?'acme.accel/result'].hasValue())
    - name: ready
      expression: >-
        variables.versions.all(host,
          host.metadata.?labels[?'acme.accel/cards-ready'].orValue('') == 'true'
          && host.metadata.?annotations[?'baremetalhost.metal3.io/paused'].orValue('') != 'acme.accel')
    - name: deploys
      expression: >-
        (object.?spec.?image.?url.orValue('') != ''
          && (oldObject == null || oldObject.?spec.?image.?url != object.?spec.?image.?url))
        || (object.?spec.?customDeploy.hasValue()
          && (oldObject == null || oldObject.?spec.?customDeploy != object.?spec.?customDeploy))
  validations:
    - expression: "!variables.deploys || !variables.gated || variables.ready"
      message: This host's cards are not ready. See its annotation acme.accel/result.
    - expression: "!request.userInfo.username.endsWith(':acme-accel') || (oldObject != null && object.?spec == oldObject.?spec)"
      message: The hook may not change a host's spec.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: acme-accel
spec:
  policyName: acme-accel
  validationActions: [Deny]
