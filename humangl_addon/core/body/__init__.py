"""What a body is made of: its parts, their proportions, limits and colours."""
