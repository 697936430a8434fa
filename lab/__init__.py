"""Simulated BMCs, a real Placement and a real Linux guest, on loopback. See docs/lab.md."""
