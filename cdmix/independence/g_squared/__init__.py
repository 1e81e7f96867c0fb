"""The G² test, compiled."""
