"""Cases, and how they were gathered."""
