"""One query answered in thousands of DAGs at once, each with tables estimated from the same data."""
