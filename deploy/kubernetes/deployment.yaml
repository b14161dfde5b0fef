apiVersion: apps/v1
kind: Deployment
metadata:
  name: xrayd
spec:
  replicas: 2
  # An old pod gives up its GPU before a new one asks for it, so a rollout needs no spare GPU.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # runtimeClassName: nvidia # where NVIDIA's container runtime is not the nodes' default, as on k3s
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be XRAYD_* variables
      terminationGracePeriodSeconds: 135 # more than the drain's delay and timeout together
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: xrayd}
      containers:
        - name: xrayd
          image: xrayd
          envFrom:
            - configMapRef: {name: xrayd-settings}
          ports:
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 12Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # It listens only when its preloads are done.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: token, mountPath: /run/secrets/xrayd, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: xrayd-data}
        - name: token
          secret: {secretName: xrayd-token, defaultMode: 0440}
