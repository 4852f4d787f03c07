"""Rows as points: how far apart they are, their nearest neighbours, and their centers."""
