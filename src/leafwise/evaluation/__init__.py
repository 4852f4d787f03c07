"""How well a learner predicts rows that it has not seen."""
