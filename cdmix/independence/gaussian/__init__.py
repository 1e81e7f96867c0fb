"""The test for continuous and mixed data: partial correlation within regimes."""
