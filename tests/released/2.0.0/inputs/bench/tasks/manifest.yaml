categories:
  general:
  - task_sanity
  - task_files
