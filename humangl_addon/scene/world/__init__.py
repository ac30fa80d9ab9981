"""Reads the set, which is the scene's objects that figures stand on, sit on and run into."""
