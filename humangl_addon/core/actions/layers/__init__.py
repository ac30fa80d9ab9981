"""The layers that every motion passes through. `stack.py` gives their order."""
