# A StatefulSet for its fixed names, which the proxy hashes sessions to. The state is in PostgreSQL.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trackd
spec:
  replicas: 3
  ordinals: {start: 1}
  serviceName: trackd-replicas
  podManagementPolicy: Parallel
  # Longer than the proxy shuns a replica that has failed, so an update takes only one away.
  minReadySeconds: 15
  selector:
    matchLabels: {app.kubernetes.io/name: trackd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: trackd}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A replica drains on SIGTERM, and the proxy turns to another. A preStop pause would gain
      # nothing, as a Service keeps sending to its only pod.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: trackd}
      containers:
        - name: trackd
          image: trackd
          imagePullPolicy: IfNotPresent
          envFrom:
            - configMapRef: {name: trackd-settings}
          env:
            - name: TRACKD_ADMIN_TOKEN_FILE
              value: /run/admin/token
            - name: TRACKD_STORE
              valueFrom:
                secretKeyRef: {name: trackd, key: store}
            # So that a large model fails by itself, before the pod runs out of memory.
            - name: TRACKD_IMPORT_MEMORY_MB
              value: "2560"
          ports:
            - {name: grpc, containerPort: 7450}
            - {name: http, containerPort: 7451}
          startupProbe:
            grpc: {port: 7450}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 7450}
            periodSeconds: 5
            timeoutSeconds: 3
          # A server that is only busy must not be killed, so this asks for no more than a page.
          livenessProbe:
            httpGet: {path: /, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: uploads, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: admin, mountPath: /run/admin, readOnly: true}
      volumes:
        - {name: uploads, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: admin
          secret:
            secretName: trackd
            defaultMode: 0440
            items:
              - {key: admin-token, path: token}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trackd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: trackd}
---
# Lists the replicas, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: trackd-replicas
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: trackd}
  ports:
    - {name: grpc, port: 7450}
    - {name: http, port: 7451}
---
# A Service for each replica gives the proxy an address that outlives the pod.
apiVersion: v1
kind: Service
metadata:
  name: trackd-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: trackd-1}
  ports:
    - {name: grpc, port: 7450}
    - {name: http, port: 7451}
---
apiVersion: v1
kind: Service
metadata:
  name: trackd-2
spec:
  selector: {statefulset.kubernetes.io/pod-name: trackd-2}
  ports:
    - {name: grpc, port: 7450}
    - {name: http, port: 7451}
---
apiVersion: v1
kind: Service
metadata:
  name: trackd-3
spec:
  selector: {statefulset.kubernetes.io/pod-name: trackd-3}
  ports:
    - {name: grpc, port: 7450}
    - {name: http, port: 7451}
