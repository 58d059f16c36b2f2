"""Install conda-forge's micromamba into the folder that the argument names."""

import asyncio
import sys

import rattler


async def install(folder: str) -> None:
    """Solve, and then download and link."""
    records = await rattler.solve(
        ["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
