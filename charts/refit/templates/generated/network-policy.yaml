{{- /* Generated from deploy/ by make generate. Do not edit. */}}
{{- if (and $.Values.networkPolicy.enabled (not $.Values.hostNetwork)) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: refit-ingress
  namespace: {{ $.Values.namespace | toJson }}
  labels:
    app.kubernetes.io/name: refit
    app.kubernetes.io/component: ingress
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: refit
  policyTypes:
  - Ingress
  ingress:
  - ports:
    - protocol: TCP
      port: 8080
  - ports:
    - protocol: TCP
      port: 4222
    {{- if (not (int $.Values.bus.hostPort)) }}
    from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/name: refit
    {{- end }}
{{- end }}
