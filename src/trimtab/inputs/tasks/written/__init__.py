"""Open work that is written down outside a task system: checklists, boards, queues, next steps."""
