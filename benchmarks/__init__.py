"""optplan measured beside Hadoop's own agents and the plain models that a user would write instead."""
