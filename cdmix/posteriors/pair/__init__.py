"""The posterior over the ways in which two variables may be related."""
