"""Each interface and both stores, with large inputs, many orders, and too much at once."""

from ..postgres import Stores, postgres
from . import pressure, sizes, volume


def run(seconds: int) -> None:
    with postgres() as database:
        stores: Stores = {"SQLite": tuple, "PostgreSQL": database.fresh_store}
        sizes.run(stores)
        print()
        pressure.run(stores, seconds)
        print()
        volume.run(stores)
