"""The contract that every environment keeps, and the families that implement it."""
