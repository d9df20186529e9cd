# For bucket_batches.py. Resolution, then frames, then [probability, batch size].
bucket_config:
  240p:
    17: [1.0, 6]
    33: [1.0, 3]
  144p:
    17: [1.0, 8]
