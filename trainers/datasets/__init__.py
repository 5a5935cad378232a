"""Readers of labelled data, shared by the trainers and the benchmarks."""
