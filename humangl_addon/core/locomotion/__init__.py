"""Walking, running, turning and jumping: where each footstep goes, and how the body moves over the feet."""
