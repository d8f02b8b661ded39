{{- if and .Values.networkPolicy.enabled (not .Values.hostNetwork) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "refit.metadata" (list . "ingress") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: refit}
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {protocol: TCP, port: 8080}
  - ports:
    - {protocol: TCP, port: 4222}
    {{- if not (int .Values.bus.hostPort) }}
    from:
    - podSelector:
        matchLabels: {app.kubernetes.io/name: refit}
    {{- end }}
{{- end }}
