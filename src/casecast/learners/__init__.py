"""Learners: arrays in, arrays out. Each fit uses one thread, so many can run side by side."""
