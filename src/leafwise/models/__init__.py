"""Learners, the models they make, and the model file."""
