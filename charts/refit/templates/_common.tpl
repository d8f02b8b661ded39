{{- /* These templates mirror deploy/templates, whose comments give the reasons. A test holds the two equal. */}}

{{- define "refit.labels" -}}
app.kubernetes.io/name: refit
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- /* Takes a list of the root and a component. */}}
{{- define "refit.metadata" -}}
name: refit-{{ last . }}
namespace: {{ quote (first .).Values.namespace }}
labels:
  {{- include "refit.labels" (last .) | nindent 2 }}
{{- end }}

{{- /* Takes a list of the values, a priority class and a node selector. */}}
{{- define "refit.podBasics" -}}
{{- $values := first . -}}
enableServiceLinks: false
{{- with index . 1 }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $values.imagePullSecrets }}
imagePullSecrets:
{{- range . }}
- name: {{ quote . }}
{{- end }}
{{- end }}
{{- if $values.hostNetwork }}
hostNetwork: true
{{- end }}
nodeSelector:
  {{- mergeOverwrite (dict "kubernetes.io/os" "linux") (index . 2 | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- define "refit.logFlags" -}}
- --log-level={{ lower .log.level }}
- --log-format={{ lower .log.format }}
{{- end }}

{{- define "refit.busClientFlags" -}}
- --bus-dir=/etc/refit/bus
- --token-file=/etc/refit/token/token
{{- end }}

{{- define "refit.busClientMounts" -}}
- {name: bus, mountPath: /etc/refit/bus, readOnly: true}
- {name: bus-token, mountPath: /etc/refit/token, readOnly: true}
{{- end }}

{{- /* Takes the token's lifetime in seconds. */}}
{{- define "refit.busClientVolumes" -}}
- name: bus
  configMap:
    name: refit-bus
- name: bus-token
  projected:
    sources:
    - serviceAccountToken:
        path: token
        audience: refit-bus
        expirationSeconds: {{ . }}
{{- end }}
