apiVersion: v1
kind: Service
metadata:
  name: xrayd
spec:
  ports:
    - {name: http, port: 80, targetPort: http}
