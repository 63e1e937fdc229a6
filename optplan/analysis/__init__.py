"""Questions about a plan, answered by solving: how to re-plan, why a rejection, how large a cluster."""
