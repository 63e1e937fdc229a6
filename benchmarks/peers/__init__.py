"""What a user would write instead of optplan. These programs import nothing of it."""
