"""A volume on its way between Slicer and the worker."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapeseg.imaging.image import Array, Grid, Image

_LATTICE_POINTS = 33


def lattice_indices(shape: tuple[int, ...]) -> Array:
    """The array indices (n, n, n, 3) at which a warp is sampled. They span the voxels' edges."""
    axes = [np.linspace(-0.5, length - 0.5, _LATTICE_POINTS) for length in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


@dataclass(frozen=True)
class Scan:
    """An image where the views show it.

    Under a non-linear transform no grid can say where that is. Then ``warp_lps`` does: it holds
    the place of each of the `lattice_indices`.
    """

    image: Image
    warp_lps: Array | None = None

    def save(self, path: str | Path) -> None:
        """Write an uncompressed ``.npz`` file."""
        np.savez(
            path,
            array=self.image.array,
            index_to_lps=self.image.grid.index_to_lps,
            warp_lps=np.empty(0) if self.warp_lps is None else self.warp_lps,
        )

    @classmethod
    def load(cls, path: str | Path) -> "Scan":
        with np.load(path) as saved:
            array, warp_lps = saved["array"], saved["warp_lps"]
            image = Image(array, Grid(array.shape, saved["index_to_lps"]))
        return cls(image, warp_lps if warp_lps.size else None)
