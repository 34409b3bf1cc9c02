"""One screen on a period: what needs the owner, what got done, what was wasted, what comes next.

model      what a digest holds, and prints as JSON
making     builds it from the published files, with `themes` and `findings`
rendering  as text or Markdown. The report has its own template
"""
