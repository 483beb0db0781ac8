"""What passes from one generation to the next, and the loop that repeats it."""
