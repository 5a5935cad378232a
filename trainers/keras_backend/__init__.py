"""Keras on TensorFlow: the learner, losses and layers."""
