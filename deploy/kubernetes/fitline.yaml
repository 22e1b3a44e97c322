apiVersion: apps/v1
kind: Deployment
metadata:
  name: fitline
spec:
  selector:
    matchLabels: {app: fitline}
  template:
    metadata:
      labels: {app: fitline}
    spec:
      # For running and queued jobs to finish. A pod with none stops at once.
      terminationGracePeriodSeconds: 3600
      containers:
        - name: main
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - configMapRef: {name: fitline}
            - secretRef: {name: fitline}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5} # Traffic still arrives while the endpoint is being removed.
---
apiVersion: v1
kind: Service
metadata:
  name: fitline
spec:
  selector: {app: fitline}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: fitline
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: fitline}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fitline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: fitline}
