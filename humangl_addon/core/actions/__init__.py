"""The motion engine. `schedule` plans beats, `quick` plans single motions, and `layers` turns both into clips."""
