# Read by `dagster dev` in a checkout. `trimtab up` writes its own.
telemetry:
  enabled: false
nux:
  enabled: false
