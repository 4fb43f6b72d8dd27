"""The stored form of a model: parts with schemas of their own, in a zip file. No pickle."""
