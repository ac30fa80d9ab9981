"""Each kind of beat has its planner in one file here. `schedule.PLANNERS` lists them."""
