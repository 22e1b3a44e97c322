apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - fitline.yaml
  - dask.yaml

images:
  - name: fitline
    newName: registry.example.com/fitline
    newTag: 0.2.0

configMapGenerator:
  - name: fitline
    literals:
      - FITLINE_STORE=s3://my-bucket/models
      - FITLINE_DATA_ROOT=s3://my-bucket/data
      - FITLINE_DASK_SCHEDULER=tcp://dask-scheduler:8786
      - AWS_REGION=us-east-1

# From a file that is never committed, so that no example key can reach a cluster.
secretGenerator:
  - name: fitline
    envs: [.env]

patches:
  - target:
      kind: Deployment
    path: pod.yaml
