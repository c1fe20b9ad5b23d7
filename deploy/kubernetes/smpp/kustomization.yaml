apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
configMapGenerator:
  - name: siftstream
    behavior: merge
    literals:
      - SIFTSTREAM_SMPP_HOST=0.0.0.0
      - SIFTSTREAM_SMPP_PORT=2775
      - SIFTSTREAM_SMPP_UPSTREAM=smsc.example:2775
