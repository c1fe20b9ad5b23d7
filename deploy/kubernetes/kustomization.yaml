apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - workers.yaml
  - services.yaml
# For the SMPP proxy, name your SMS centre in smpp/kustomization.yaml, and uncomment this.
# components: [smpp]
images:
  - name: siftstream
    newName: registry.example/siftstream
    newTag: 0.2.0
# Any setting of docs/settings.md. A change here restarts the workers one at a time.
configMapGenerator:
  - name: siftstream
    literals:
      - SIFTSTREAM_BROKERS=kafka:9092
      - SIFTSTREAM_PARTITIONS=12
