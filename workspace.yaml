# `dagster dev -w workspace.yaml` serves the workspace in TRIMTAB_WORKSPACE, or else this folder.
load_from:
  - python_module:
      module_name: trimtab.orchestration.definitions
      location_name: trimtab
