"""Whole jobs, with plain results."""
