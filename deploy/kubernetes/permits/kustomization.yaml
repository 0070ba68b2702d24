# Gives the replicas a key for permits, from the Secret failshut-permits. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: failshut
      spec:
        template:
          spec:
            containers:
              - name: failshut
                env:
                  - { name: FAILSHUT_PERMIT_KEY, value: /etc/failshut/permits/keys.pem }
                volumeMounts:
                  - { name: permits, mountPath: /etc/failshut/permits, readOnly: true }
            volumes:
              - name: permits
                secret:
                  secretName: failshut-permits
