"""Summing up a file of posts: the share of sarcasm in each group and period."""
