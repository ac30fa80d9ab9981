"""What a drag turns."""
