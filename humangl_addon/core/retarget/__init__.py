"""Retargeting: reads outside skeletons, matches their bones, and transfers motion between them and figures."""
