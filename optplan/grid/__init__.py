"""A problem as the solvers see it: what is still to decide, and what to maximise."""
