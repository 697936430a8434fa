---
apiVersion: v1
kind: ConfigMap
metadata:
  name: acme-accel
  namespace: metal3
data:
  hosts.metal3.yml: |
    plugin: acme.accel.metal3
    gated_only: true
  # Or a job that waits for an install takes a whole core.
  ansible.cfg: |
    [defaults]
    internal_poll_interval = 0.05
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: acme-accel
  namespace: metal3
spec:
  schedule: "*/5 * * * *"
  # A run has its hosts to itself, so a new host need not wait for another's install.
  concurrencyPolicy: Allow
  jobTemplate:
    spec:
      backoffLimit: 0
      ttlSecondsAfterFinished: 86400
      template:
        spec:
          serviceAccountName: acme-accel
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: hook
              # Build it from deploy/execution-environment.yml, and give its full name here.
              image: acme-accel-ee
              args:
                - ansible-playbook
                - --inventory=/etc/acme-accel/inventory/hosts.metal3.yml
                - --forks=20
                - --extra-vars=accel_retry_after=21600
                - acme.accel.metal3_hook
              env:
                - name: ANSIBLE_CONFIG
                  value: /etc/acme-accel/inventory/ansible.cfg
                - name: ACCEL_METAL3_NAMESPACE
                  valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
                - name: ACCEL_BMC_CA_PATH
                  value: /etc/acme-accel/ca/ca.pem
                # Otherwise a cluster that cannot be listed is only a warning, and the job succeeds.
                - name: ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED
                  value: "true"
              volumeMounts:
                - {name: inventory, mountPath: /etc/acme-accel/inventory, readOnly: true}
                - {name: ca, mountPath: /etc/acme-accel/ca, readOnly: true}
              resources:
                requests: {cpu: 500m, memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
          volumes:
            - name: inventory
              configMap: {name: acme-accel}
            - name: ca
              configMap: {name: acme-accel-bmc-ca}
