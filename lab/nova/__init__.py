"""Nova itself, through its own functional test fixtures, against the lab's Placement."""
