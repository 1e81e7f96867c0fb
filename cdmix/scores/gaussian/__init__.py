"""The linear Gaussian score, for continuous and mixed variables. docs/measurements.md states the model."""
