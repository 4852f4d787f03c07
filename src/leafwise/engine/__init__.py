"""Rows as encoded blocks, and the sums over them that learners read."""
