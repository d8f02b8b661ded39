{{- $claim := .Values.bus.volumeClaim }}
{{- if $claim.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "refit.metadata" (list . "bus") | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $claim.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ quote $claim.size }}
{{- end }}
