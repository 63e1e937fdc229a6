"""Seeded generators of overloaded clusters. Nothing here imports an engine."""
