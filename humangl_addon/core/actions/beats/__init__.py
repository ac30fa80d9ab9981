"""Each kind of beat has one file here. `drafting.PLANNERS` and the directors in `schedule` list them."""
