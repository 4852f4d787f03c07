"""Small regression trees on byte codes, for learners that grow thousands of them in memory."""
