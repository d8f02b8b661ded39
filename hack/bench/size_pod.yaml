# A running pod with a sidecar, as the API server stores it.
apiVersion: v1
kind: Pod
metadata:
  labels: {app.kubernetes.io/version: 1.4.2, app.kubernetes.io/managed-by: Helm}
  annotations: {checksum/config: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08, prometheus.io/scrape: "true"}
  managedFields:
  - {manager: kube-controller-manager, operation: Update, apiVersion: v1, time: "2026-01-05T08:00:00Z", fieldsType: FieldsV1,
    fieldsV1: {"f:metadata":{"f:annotations":{"f:checksum/config":{},"f:prometheus.io/scrape":{}},"f:generateName":{},"f:labels":{"f:app.kubernetes.io/name":{},"f:app.kubernetes.io/instance":{},"f:app.kubernetes.io/version":{},"f:app.kubernetes.io/managed-by":{},"f:pod-template-hash":{}},"f:ownerReferences":{"k:{\"uid\":\"7c1f6a52-8a55-4c0e-9d3b-0f5d1c2b3a49\"}":{".":{}}}},"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:image":{},"f:imagePullPolicy":{},"f:name":{},"f:terminationMessagePath":{},"f:terminationMessagePolicy":{},"f:resources":{"f:limits":{"f:memory":{}},"f:requests":{"f:cpu":{},"f:memory":{}}},"f:env":{"k:{\"name\":\"LOG_LEVEL\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"HTTP_PORT\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"DATABASE_HOST\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"DATABASE_NAME\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"CACHE_URL\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"QUEUE_URL\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"OTEL_EXPORTER_OTLP_ENDPOINT\"}":{".":{},"f:name":{},"f:value":{}},"k:{\"name\":\"OTEL_SERVICE_NAME\"}":{".":{},"f:name":{},"f:value":{}}},"f:livenessProbe":{"f:failureThreshold":{},"f:periodSeconds":{},"f:successThreshold":{},"f:timeoutSeconds":{},"f:httpGet":{"f:path":{},"f:port":{},"f:scheme":{}}},"f:readinessProbe":{"f:failureThreshold":{},"f:periodSeconds":{},"f:successThreshold":{},"f:timeoutSeconds":{},"f:httpGet":{"f:path":{},"f:port":{},"f:scheme":{}}},"f:volumeMounts":{"k:{\"mountPath\":\"/etc/app\"}":{".":{},"f:mountPath":{},"f:name":{}},"k:{\"mountPath\":\"/tmp\"}":{".":{},"f:mountPath":{},"f:name":{}}}},"k:{\"name\":\"proxy\"}":{".":{},"f:image":{},"f:imagePullPolicy":{},"f:name":{},"f:terminationMessagePath":{},"f:terminationMessagePolicy":{},"f:resources":{"f:limits":{"f:memory":{}},"f:requests":{"f:cpu":{},"f:memory":{}}}}},"f:dnsPolicy":{},"f:enableServiceLinks":{},"f:restartPolicy":{},"f:schedulerName":{},"f:securityContext":{},"f:serviceAccountName":{},"f:terminationGracePeriodSeconds":{},"f:volumes":{"k:{\"name\":\"config\"}":{".":{},"f:name":{}},"k:{\"name\":\"tmp\"}":{".":{},"f:name":{}}}}}}
  - {manager: kubelet, operation: Update, apiVersion: v1, time: "2026-01-05T08:00:00Z", subresource: status, fieldsType: FieldsV1,
    fieldsV1: {"f:status":{"f:conditions":{"k:{\"type\":\"PodReadyToStartContainers\"}":{".":{},"f:lastProbeTime":{},"f:lastTransitionTime":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Initialized\"}":{".":{},"f:lastProbeTime":{},"f:lastTransitionTime":{},"f:status":{},"f:type":{}},"k:{\"type\":\"Ready\"}":{".":{},"f:lastProbeTime":{},"f:lastTransitionTime":{},"f:status":{},"f:type":{}},"k:{\"type\":\"ContainersReady\"}":{".":{},"f:lastProbeTime":{},"f:lastTransitionTime":{},"f:status":{},"f:type":{}},"k:{\"type\":\"PodScheduled\"}":{".":{},"f:lastProbeTime":{},"f:lastTransitionTime":{},"f:status":{},"f:type":{}}},"f:containerStatuses":{},"f:hostIP":{},"f:hostIPs":{},"f:phase":{},"f:podIP":{},"f:podIPs":{},"f:startTime":{}}}}
spec:
  containers:
  - name: app
    image: registry.example.com/team/app:1.4.2
    imagePullPolicy: IfNotPresent
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    ports: [{name: http, containerPort: 8080, protocol: TCP}]
    env:
    - {name: LOG_LEVEL, value: log-level.production.example.com}
    - {name: HTTP_PORT, value: http-port.production.example.com}
    - {name: DATABASE_HOST, value: database-host.production.example.com}
    - {name: DATABASE_NAME, value: database-name.production.example.com}
    - {name: CACHE_URL, value: cache-url.production.example.com}
    - {name: QUEUE_URL, value: queue-url.production.example.com}
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: otel-exporter-otlp-endpoint.production.example.com}
    - {name: OTEL_SERVICE_NAME, value: otel-service-name.production.example.com}
    livenessProbe: {httpGet: {path: /healthz, port: http, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
    readinessProbe: {httpGet: {path: /healthz, port: http, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}
    volumeMounts:
    - {name: config, mountPath: /etc/app}
    - {name: tmp, mountPath: /tmp}
    - {name: kube-api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  - name: proxy
    image: registry.example.com/team/proxy:1.4.2
    imagePullPolicy: IfNotPresent
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts: [{name: kube-api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
  volumes:
  - {name: config, configMap: {name: app-config, defaultMode: 420}}
  - {name: tmp, emptyDir: {}}
  - name: kube-api-access
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3607}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
      - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  dnsPolicy: ClusterFirst
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  terminationGracePeriodSeconds: 30
status:
  phase: Running
  qosClass: Burstable
  hostIP: 10.0.0.1
  podIP: 10.1.0.1
  startTime: "2026-01-05T08:00:00Z"
  conditions:
  - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: Initialized, status: "True", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: Ready, status: "True", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: ContainersReady, status: "True", lastTransitionTime: "2026-01-05T08:00:00Z"}
  - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-05T08:00:00Z"}
  containerStatuses:
  - name: app
    ready: true
    started: true
    state: {running: {startedAt: "2026-01-05T08:00:00Z"}}
    image: registry.example.com/team/app:1.4.2
    imageID: registry.example.com/team/app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    containerID: containerd://9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    volumeMounts: [{name: kube-api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
  - name: proxy
    ready: true
    started: true
    state: {running: {startedAt: "2026-01-05T08:00:00Z"}}
    image: registry.example.com/team/proxy:1.4.2
    imageID: registry.example.com/team/proxy@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    containerID: containerd://9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    volumeMounts: [{name: kube-api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
