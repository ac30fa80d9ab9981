"""The definition of a body: its parts, with their proportions, joint limits and colours."""
