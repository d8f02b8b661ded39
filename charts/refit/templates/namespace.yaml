{{- /* deploy/00-namespace.yml, and what Helm needs when it keeps its record of the release in this namespace. */}}
{{- $holdsRelease := eq .Release.Namespace .Values.namespace }}
{{- /* Helm 3 would create the namespace twice and fail half way. Finding kube-system shows that there is a cluster to ask. */}}
{{- if and $holdsRelease (hasPrefix "v3." .Capabilities.HelmVersion.Version) }}
{{- if and (lookup "v1" "Namespace" "" "kube-system") (not (lookup "v1" "Namespace" "" .Values.namespace)) }}
{{- fail (printf "the chart creates the namespace %s, so Helm 3 cannot keep the release there: leave out --namespace and --create-namespace, or use Helm 4" .Values.namespace) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote .Values.namespace }}
  labels:
    app.kubernetes.io/name: refit
    pod-security.kubernetes.io/enforce: privileged
  {{- if $holdsRelease }}
  annotations:
    {{- /* Otherwise helm uninstall would delete its own record of the release while it still needs it. */}}
    helm.sh/resource-policy: keep
  {{- end }}
