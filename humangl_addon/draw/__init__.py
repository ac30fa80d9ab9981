"""Everything that is drawn in the viewport."""
