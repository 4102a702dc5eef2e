"""What every layer needs: errors, notices, compiled kernels, threads and files."""
