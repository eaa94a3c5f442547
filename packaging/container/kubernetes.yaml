# A queue manager that is replicated among three pods. Before applying it:
#
#   quaymaster ha keys replication.pem
#   kubectl create secret generic qm1-replication --from-file=replication.pem
#   kubectl create secret tls qm1-tls --key tls.key --cert tls.crt
#   kubectl create configmap qm1-config --from-file=20-config.mqsc
#
# Only the active pod is ready, so the service qm1 always leads to it.
apiVersion: v1
kind: Service
metadata: { name: qm1 }
spec:
  selector: { app: qm1 }
  ports:
    - { name: mq, port: 1414 }
    - { name: web, port: 9443 }
    - { name: metrics, port: 9157 }
---
apiVersion: v1
kind: Service
metadata: { name: qm1-replicas }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: qm1 }
  ports:
    - { name: replication, port: 9414 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: qm1 }
spec:
  serviceName: qm1-replicas
  replicas: 3
  podManagementPolicy: Parallel
  # A rolling update would wait for ever for a replica to be ready. Delete the pods one at a time,
  # the active one last, and let each pass chkmqstarted.
  updateStrategy: { type: OnDelete }
  selector:
    matchLabels: { app: qm1 }
  template:
    metadata:
      labels: { app: qm1 }
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: qm1 }
      containers:
        - name: quaymaster
          image: quaymaster
          imagePullPolicy: IfNotPresent
          env:
            - { name: MQ_QMGR_NAME, value: QM1 }
            - { name: MQ_DEV, value: "false" }
            - { name: MQ_ENABLE_EMBEDDED_WEB_SERVER, value: "true" }
            - { name: MQ_ENABLE_METRICS, value: "true" }
            - { name: MQ_NATIVE_HA, value: "true" }
            - { name: MQ_NATIVE_HA_INSTANCE_0_NAME, value: qm1-0 }
            - { name: MQ_NATIVE_HA_INSTANCE_0_REPLICATION_ADDRESS, value: qm1-0.qm1-replicas(9414) }
            - { name: MQ_NATIVE_HA_INSTANCE_1_NAME, value: qm1-1 }
            - { name: MQ_NATIVE_HA_INSTANCE_1_REPLICATION_ADDRESS, value: qm1-1.qm1-replicas(9414) }
            - { name: MQ_NATIVE_HA_INSTANCE_2_NAME, value: qm1-2 }
            - { name: MQ_NATIVE_HA_INSTANCE_2_REPLICATION_ADDRESS, value: qm1-2.qm1-replicas(9414) }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
          startupProbe:
            exec: { command: [chkmqstarted] }
            periodSeconds: 5
            failureThreshold: 720
          livenessProbe:
            exec: { command: [chkmqhealthy] }
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            exec: { command: [chkmqready] }
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 1
          volumeMounts:
            - { name: data, mountPath: /mnt/mqm }
            - { name: config, mountPath: /etc/mqm/20-config.mqsc, subPath: 20-config.mqsc }
            - { name: tls, mountPath: /etc/mqm/pki/keys/server }
            - { name: replication, mountPath: /etc/mqm/ha }
      volumes:
        - { name: config, configMap: { name: qm1-config } }
        - { name: tls, secret: { secretName: qm1-tls, defaultMode: 0440 } }
        - { name: replication, secret: { secretName: qm1-replication, defaultMode: 0440 } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
