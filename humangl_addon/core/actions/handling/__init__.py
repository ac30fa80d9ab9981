"""What the beats with props and handshakes share: grips, leaning, where to stand, and how a prop moves."""
