"""Paddle: the learner and layers."""
