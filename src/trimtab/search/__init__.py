"""Finds sessions by their words.

passages  the texts of a session that can be found
words     how a text and a query are split into words, in any language
index     `search.sqlite`, a full-text index of them, which `updating` keeps current
results   the sessions that match a query, each with an excerpt
"""
