apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-scheduler
spec:
  selector:
    matchLabels: {app: dask, role: scheduler}
  template:
    metadata:
      labels: {app: dask, role: scheduler}
    spec:
      containers:
        - name: main
          args: [dask, scheduler, --no-dashboard]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          readinessProbe:
            tcpSocket: {port: 8786}
---
apiVersion: v1
kind: Service
metadata:
  name: dask-scheduler
spec:
  selector: {app: dask, role: scheduler}
  ports:
    - port: 8786
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: dask, role: worker}
  template:
    metadata:
      labels: {app: dask, role: worker}
    spec:
      containers:
        - name: main
          args: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --no-dashboard]
          envFrom:
            - configMapRef: {name: fitline}
            - secretRef: {name: fitline}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
---
# Dask runs any code that it is sent, so only fitline and Dask itself may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dask
spec:
  podSelector:
    matchLabels: {app: dask}
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [fitline, dask]}
