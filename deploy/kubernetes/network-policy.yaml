apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: failshut
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: failshut
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              failshut-client: "true"
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: http
  # Add a rule for each remote check and lookup, the OIDC and user issuers, the approval webhook, and a Redis that is elsewhere.
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
      ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: redis
      ports:
        - port: 6379
        - port: 26379
