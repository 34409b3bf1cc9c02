"""The selector (CASCADE): ranks what to work on next, as a list of *picks*.

It uses the tasks, each category's grades, recent failures and the pull request queue.
"""
