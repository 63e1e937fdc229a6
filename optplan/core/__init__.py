"""Records for problems and results. Nothing here imports an engine."""
