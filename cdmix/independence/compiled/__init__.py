"""What the compiled tests share: searching through conditioning sets, in threads."""
