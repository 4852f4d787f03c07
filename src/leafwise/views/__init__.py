"""Text, charts and HTML for results. Nothing here computes a statistic."""
