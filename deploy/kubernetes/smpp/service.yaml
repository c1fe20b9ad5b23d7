apiVersion: v1
kind: Service
metadata:
  name: siftstream-smpp
spec:
  # An outage of Kafka makes every worker unready, and messages must still flow.
  publishNotReadyAddresses: true
  # The parts of a long message must meet in one worker, whichever bind they take.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP:
      timeoutSeconds: 86400
  selector:
    app.kubernetes.io/name: siftstream
  ports:
    - name: smpp
      port: 2775
      targetPort: smpp
