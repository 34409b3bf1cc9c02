"""Computes the heartbeat, category averages, weights and diversity from graded sessions.

Sessions are always passed oldest first. In names, a "lane" is a category.
"""
