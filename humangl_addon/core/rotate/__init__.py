"""From a drag to new channel values."""
