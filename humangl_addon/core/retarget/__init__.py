"""Other people's skeletons: reading them, matching them and taking their motion."""
