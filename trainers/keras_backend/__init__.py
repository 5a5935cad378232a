"""Keras, on TensorFlow or JAX: the learners and layers."""
