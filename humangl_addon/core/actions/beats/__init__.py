"""One file for each kind of beat. `schedule.PLANNERS` lists them."""
