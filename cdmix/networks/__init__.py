"""Networks with their probabilities: fitting, sampling and inference."""
