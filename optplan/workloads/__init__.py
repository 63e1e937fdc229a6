"""Problems from seeded generators and from traces. Nothing here imports an engine."""
