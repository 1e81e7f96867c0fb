"""Turning cases with gaps, or selected cases, into complete random samples, and pooling the answers from those."""
