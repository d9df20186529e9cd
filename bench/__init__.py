"""Measures the built framefs against its peers. docs/performance.md gives the method."""
