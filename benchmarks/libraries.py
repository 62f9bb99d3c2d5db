"""The table of libraries that are compared."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.records import Interface, Workload
from benchmarks.task_names import envpool_name, navix_name, xminigrid_name


@dataclass(frozen=True)
class Library:
    """A library, how to install it and what it can run."""

    package: str  # also the name of its module in `runners`
    title: str
    requirements: tuple[str, ...] = ()  # none for voxgym, which runs in the invoking interpreter
    python: str | None = None  # by default the invoking interpreter
    only_interface: Interface | None = None
    task_name: Callable[[str], str | None] = lambda task: task
    has_rgb_partial: bool = True
    family: str | None = "gridworld"  # None for both

    def interface(self, workload: Workload) -> Interface:
        return self.only_interface or workload.interface


VOXGYM = Library("voxgym", "voxgym", family=None)
# Each JAX peer is pinned to the release that suits it: the wrong one can cost NAVIX a factor of ten.
PEERS = (
    Library("minigrid", "MiniGrid", ("minigrid==3.4.0",), only_interface="make"),
    Library(
        "evogym",
        "EvoGym",
        ("evogym==2.0.0", "setuptools<80"),
        python="3.10",
        only_interface="make",
        has_rgb_partial=False,
        family="voxel",
    ),
    Library(
        "envpool",
        "EnvPool",
        ("envpool==1.2.7",),
        python="3.12",
        only_interface="make_vec",
        task_name=envpool_name,
        has_rgb_partial=False,
    ),
    Library(
        "navix",
        "NAVIX",
        ("navix==4.0.0", "jax==0.12.2"),
        python="3.12",
        only_interface="functional",
        task_name=navix_name,
    ),
    Library(
        "xminigrid",
        "XLand-MiniGrid",
        ("xminigrid==0.9.3", "jax==0.10.2"),
        python="3.12",
        only_interface="functional",
        task_name=xminigrid_name,
        has_rgb_partial=False,  # its pictures are fixed at 224 x 224, which is not the same work
    ),
)
LIBRARIES = {library.package: library for library in (*PEERS, VOXGYM)}
