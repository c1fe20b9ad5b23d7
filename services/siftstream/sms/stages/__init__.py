"""The lane's processors, a file for each topic that it reads."""
