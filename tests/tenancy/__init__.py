"""One cloud serves all of these tests, and each leaves it as it found it. The last takes its devices away."""
