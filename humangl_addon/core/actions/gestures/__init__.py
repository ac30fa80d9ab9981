"""One file for each kind of gesture. `layers/gesture_layer.py` lists them."""
