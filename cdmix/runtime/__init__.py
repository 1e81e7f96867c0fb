"""What every layer needs: errors, progress, threads and compiling."""
