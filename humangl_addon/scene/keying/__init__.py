"""Writes keyframes on a figure's joints: poses, clips, beat strips and corrections."""
