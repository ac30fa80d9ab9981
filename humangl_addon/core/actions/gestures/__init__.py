"""Each kind of gesture has one file here. `layers/gesture_layer.py` lists them."""
