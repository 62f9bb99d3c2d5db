"""Turns objects into a `Scene`, on the host.

`mesh` numbers one object's points and springs, and `scenery` sets the fixed cells aside for `terrain`. Each
simulated object becomes a section of the `layout`, or is fitted into a `template`; `packing` arranges many
loose parts in one template. `rigid` orders the rigid limit, and `compiler` puts it all together.
"""
