# The data directory of all replicas. Its storage class must offer ReadWriteMany and file locks.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: xrayd-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
