"""The set: what figures stand on, sit on and run into."""
