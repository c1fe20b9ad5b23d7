"""What makes a program of the library: flags, the terminal, logs and processes."""
