# Exports a bucket of videos as WebDataset shards, in 16 parts, 8 at a time:
#
#   kubectl create secret generic s3 --from-env-file=aws.env    # the AWS_* variables
#   kubectl apply -f examples/kubernetes-export.yaml
#
# export uses no FUSE, so the pods need no privileges. A pod that fails is started again with the same
# index, and goes on where it stopped. Change the image to one with framefs on its PATH, and the claim
# to one that many nodes can write (ReadWriteMany).
apiVersion: batch/v1
kind: Job
metadata:
  name: framefs-export
spec:
  completionMode: Indexed
  completions: 16 # the N of --part
  parallelism: 8
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: export
          image: example.com/framefs
          command: [framefs, export]
          args:
            - --part=$(PART)/16
            - --view=shards
            - --shard-size=1000
            - --cache-dir=/cache
            - s3://bucket/videos
            - /out/shards
          env:
            - name: PART
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          envFrom:
            - secretRef: { name: s3 }
          resources:
            limits: { cpu: 8, memory: 16Gi } # framefs takes its threads and its memory cache from these
          volumeMounts:
            - { name: out, mountPath: /out }
            - { name: cache, mountPath: /cache }
      volumes:
        - name: out
          persistentVolumeClaim: { claimName: datasets }
        - name: cache
          emptyDir: {}
