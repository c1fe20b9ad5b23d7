apiVersion: apps/v1
kind: Deployment
metadata:
  name: siftstream
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: siftstream
  template:
    metadata:
      labels:
        app.kubernetes.io/name: siftstream
    spec:
      # Links would set SIFTSTREAM_PORT to tcp://..., which a worker would take for its --port.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The pause below, up to 20 s to drain SMPP, and 25 s to commit the batches in hand.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: siftstream
      containers:
        - name: worker
          image: siftstream
          envFrom:
            - configMapRef:
                name: siftstream
            - secretRef:
                name: siftstream
          ports:
            - name: http
              containerPort: 6066
            - name: smpp
              containerPort: 2775
          # No processor limit: throttling would stall open transactions, and consumers with them.
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 4Gi
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 150
          # It passes while Kafka is unreachable, which no restart would mend.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # Slow to fail: a rebalance makes every worker unready for a moment, all at once.
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 6
          lifecycle:
            # Requests go on arriving until every node has dropped the pod from the Service.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 256Mi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: siftstream
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: siftstream
