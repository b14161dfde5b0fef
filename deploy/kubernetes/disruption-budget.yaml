apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: xrayd
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # a pod whose GPU is broken must not block its node's repair
  selector:
    matchLabels: {app.kubernetes.io/name: xrayd}
