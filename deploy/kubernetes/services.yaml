# The console and the API.
apiVersion: v1
kind: Service
metadata:
  name: siftstream
spec:
  selector:
    app.kubernetes.io/name: siftstream
  ports:
    - name: http
      port: 6066
      targetPort: http
---
# For Prometheus: this name resolves to every worker, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: siftstream-workers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: siftstream
  ports:
    - name: http
      port: 6066
      targetPort: http
