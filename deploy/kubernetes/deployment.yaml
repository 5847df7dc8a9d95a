apiVersion: apps/v1
kind: Deployment
metadata:
  name: earkey
spec:
  selector:
    matchLabels: { app: earkey }
  template:
    metadata:
      labels: { app: earkey }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would add EARKEY_* variables of Kubernetes' own.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: earkey
          image: earkey:0.2.0
          ports:
            - { name: http, containerPort: 8000 }
          envFrom:
            - secretRef: { name: earkey }
          env:
            # Named explicitly so that a pod without it fails instead of starting on its own SQLite file.
            - name: EARKEY_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: earkey, key: EARKEY_DATABASE_URL }
          resources:
            requests: { cpu: "1", memory: 300Mi }
            limits: { memory: 512Mi }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # Lets the Service stop sending before the drain begins.
              exec: { command: [sleep, "5"] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
