# kubectl create secret generic xrayd-token --from-literal=token="$(openssl rand -hex 32)"
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml
  - volume.yaml

labels:
  - pairs: {app.kubernetes.io/name: xrayd}
    includeSelectors: true

images:
  - name: xrayd
    newName: xrayd # where you pushed the image
    newTag: 0.1.0

# A change here gives the ConfigMap a new name, and so rolls the pods.
configMapGenerator:
  - name: xrayd-settings
    literals:
      - XRAYD_BACKEND=cuda # a pod that holds a GPU and cannot use it should fail, not crawl
      - XRAYD_TOKEN_FILE=/run/secrets/xrayd/token
      - XRAYD_LOG_FORMAT=json
      - XRAYD_DISK_QUOTA=18G # below the volume's size
      - XRAYD_DRAIN_DELAY=5 # until the Service has stopped sending requests
      - XRAYD_DRAIN_TIMEOUT=120
