# Three replicas behind nginx: kubectl apply -k deploy. docs/deployment.md says what it needs first.
# It stands here, and not in kubernetes/, because Kustomize reads no file above its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/replicas.yaml
  - kubernetes/proxy.yaml
configMapGenerator:
  - name: trackd-proxy
    files: [nginx.conf]
  - name: trackd-settings
    literals:
      - TRACKD_HTTP_HOSTS=trackd
