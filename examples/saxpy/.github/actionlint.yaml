self-hosted-runner:
  labels: [h100, h200]
