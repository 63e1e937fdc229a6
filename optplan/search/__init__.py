"""The compiled fast path: the price bound, and the ruin-and-recreate search."""
