# nginx sends each session to one replica, by the header trackd-session. Its copies all choose alike.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trackd-proxy
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: trackd-proxy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: trackd-proxy}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        fsGroup: 101
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: trackd-proxy}
      containers:
        - name: nginx
          image: nginx:1.28
          ports:
            - {name: grpc, containerPort: 7450}
            - {name: http, containerPort: 7451}
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 5
          livenessProbe:
            tcpSocket: {port: grpc}
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nginx/nginx.conf, subPath: nginx.conf, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: trackd-proxy}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trackd-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: trackd-proxy}
---
# What clients connect to.
apiVersion: v1
kind: Service
metadata:
  name: trackd
spec:
  selector: {app.kubernetes.io/name: trackd-proxy}
  ports:
    - {name: grpc, port: 7450}
    - {name: http, port: 7451}
