"""The work behind the commands that write a file for the user."""
