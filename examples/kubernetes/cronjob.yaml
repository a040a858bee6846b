# One runner. For more, apply this again under other names: the lease keeps them apart.
# Set the image and REPO_URL, and make the secret:
#   kubectl create secret generic hb --from-env-file=hb.env   # GH_TOKEN and the agent's key
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hb-1
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hb-1
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      backoffLimit: 0 # the next beat is the retry
      activeDeadlineSeconds: 12000
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 120 # to push and report after SIGTERM
          automountServiceAccountToken: false
          enableServiceLinks: false # a Service named hb would set HB_* variables
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            fsGroup: 1000
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - name: checkout # for .hb; it stores no credential
              image: registry.example.com/hb
              workingDir: /checkout
              command:
                - git
                - -c
                - credential.helper=!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f
                - clone
                - --depth=1
                - $(REPO_URL)
                - repo
              env:
                - {name: REPO_URL, value: "https://github.com/acme/shop.git"}
              envFrom:
                - secretRef: {name: hb}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: checkout, mountPath: /checkout}
          containers:
            - name: hb
              image: registry.example.com/hb
              workingDir: /checkout/repo
              args: [beat, --outage-ok, --json]
              env:
                - {name: HB_STATE_DIR, value: /state/hb}
              envFrom:
                - secretRef: {name: hb}
              resources:
                requests: {cpu: "1", memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: checkout, mountPath: /checkout}
                - {name: state, mountPath: /state}
          volumes:
            - {name: checkout, emptyDir: {}}
            - name: state # it holds work that could not be pushed yet
              persistentVolumeClaim: {claimName: hb-1}
