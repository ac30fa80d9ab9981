"""A figure's objects: finding, building, shaping, copying and migrating them."""
