"""Traces of real clusters, and the problems that are made of them."""
