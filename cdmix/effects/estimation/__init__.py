"""How large an effect is. `evidence.estimate_effect` leads from a data set to the answer."""
