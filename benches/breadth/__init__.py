"""Each interface and both stores, with large inputs, many orders, and too much at once."""

import resource

from ..postgres import Stores, postgres
from . import crowds, pressure, refusals, sizes, volume


def run(seconds: int) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with postgres() as database:
        stores: Stores = {"SQLite": tuple, "PostgreSQL": database.fresh_store}
        sizes.run(stores)
        print()
        pressure.run(stores, seconds)
        print()
        volume.run(stores)
    print()
    refusals.run()
    print()
    crowds.run(seconds)
