"""Finds who touches whom, and adds up the forces that `laws` gives for each contact.

In every substep, `terrain_search` sets a bit for each corner that may lie in a terrain cell, and the reverse.
`all_pairs` does the same among the simulated voxels, or `near_pairs` and `neighbours` in a large scene.
`forces` lists those bits, `resolve` applies the contact rule to each, and `forces` sums the results.
`boxes` and `self_collision` serve the test for a robot that has folded into itself.
"""
