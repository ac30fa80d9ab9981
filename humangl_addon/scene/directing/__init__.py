"""A figure's beats and gestures: how they are stored, performed and kept up to date."""
