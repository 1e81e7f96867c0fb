"""The default model's score for discrete variables: soft manipulations, shifts, and effects that add up."""
