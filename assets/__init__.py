"""The pipeline, from the agents' journals to the recommendation. Read the files in this order:

ingest     raw_journals, journal_sections, commits, session_records, transcripts
sessions   session_health, sessions
grading    classifications, novelty, ratings, judge_verdicts, grades
review     review
steering   alerts, category_means, tasks, steering_weights, diversity, friction, problems, changes
checks     what holds publishing, and what warns
outputs    recommendation, search_index, report

Each asset writes its own tables, which `trimtab.tables` declares.
"""
