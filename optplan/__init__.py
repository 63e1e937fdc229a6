"""An optimal planner for cluster reservations."""
