"""Measuring predictions: arrays in, figures out."""
