# Four shards as an Indexed Job. It needs a Secret named powermode, with POWERMODE_MODEL and the provider's
# key, and a ReadWriteMany volume claim named powermode-reports. When the Job has ended:
#   powermode report merge /reports/<the Job's name> --out reports
apiVersion: batch/v1
kind: Job
metadata:
  generateName: powermode-
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A shard with a failed task is not paid for twice, and does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: shard
          image: registry.example/powermode # built from the Dockerfile beside this file
          command: [sh, -ec]
          # Kubernetes counts from 0, and --shard from 1. With exec, an eviction's SIGTERM leaves reports.
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              git clone --quiet "$REPOSITORY" repo
              cd repo
              exec powermode run tasks --shard "$shard/4" --jobs 4 --out "$REPORTS/$shard"
          env:
            - name: REPOSITORY
              value: https://git.example/team/project.git
            - name: JOB
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/job-name']
            - name: REPORTS
              value: /reports/$(JOB)
          envFrom:
            - secretRef: {name: powermode}
          volumeMounts:
            - {name: reports, mountPath: /reports}
      volumes:
        - name: reports
          persistentVolumeClaim: {claimName: powermode-reports}
