"""Learning graphs from independence tests."""
