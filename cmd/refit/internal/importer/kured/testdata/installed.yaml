# The same settings as values.yaml, as kubectl lists them.
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: proxy, namespace: kube-system}
  spec:
    template:
      spec:
        containers: [{name: proxy, image: example.com/proxy, args: [--period=never]}]
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: reboots
    namespace: ops
    creationTimestamp: "2026-01-05T10:00:00Z"
    annotations:
      weave.works/kured-node-lock: '{"nodeID":"n1","created":"2026-03-01T10:00:00Z","TTL":0}'
  spec:
    selector: {matchLabels: {role: reboots}}
    template:
      metadata:
        labels: {role: reboots, team: platform, app.kubernetes.io/name: kured}
      spec:
        imagePullSecrets: [{name: mirror}]
        priorityClassName: high
        nodeSelector: {kubernetes.io/os: linux, pool: workers}
        tolerations: [{operator: Exists}]
        volumes: [{name: flag, hostPath: {path: /run}}]
        containers:
        - name: main
          image: mirror.example.com/kured:1.23.0
          resources: {limits: {memory: 64Mi}}
          volumeMounts: [{name: flag, mountPath: /host/run}]
          env:
          - {name: KURED_NODE_ID, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          - {name: KURED_CONCURRENCY, value: 2}
          command: [/usr/bin/kured, --reboot-sentinel=/host/run/reboot-needed]
          args:
          - --reboot-days=Sat,sunday
          - --start-time=22:00
          - --end-time
          - 4
          - --time-zone=Europe/Berlin
          - --drain-grace-period
          - 45
          - --drain-timeout=1200s
          - --blocking-pod-selector=app==backup
          - --period=10m
          - --log-format=json
  status: {numberReady: 3}
