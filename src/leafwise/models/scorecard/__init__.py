"""Scorecards: a page of rules with points."""
