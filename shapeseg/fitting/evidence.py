"""Reading boundaries off probability maps."""

import numpy as np

from shapeseg.imaging.image import Array, Image
from shapeseg.imaging.resample import along_normals

_AGREED = 0.6


def with_consensus(corrected: Image, fused: Array, found: Array) -> Image:
    """Give the atlases the last word where they agree on a structure that the scan has.

    The corrector can drop a structure that looks wrong, and on an unfamiliar scanner it would
    otherwise gnaw at one that is there.
    """
    array = corrected.array.copy()
    for rank in np.flatnonzero(found) + 1:
        agreed = np.nonzero(fused[rank] > _AGREED)
        say = (fused[rank][agreed] - _AGREED) / (1 - _AGREED)
        for share in array:
            share[agreed] *= 1 - say
        array[rank][agreed] += say
    return corrected.with_array(array)


def against_rivals(probabilities: Image) -> Image:
    """Each structure's probability against its strongest rival's (Eq. 8): 1/2 on its boundary.

    Channel 0 of the input is the background; the result has the structures only.
    """
    best = second = np.zeros_like(probabilities.array[0])
    for channel in probabilities.array:
        best, second = np.maximum(best, channel), np.maximum(second, np.minimum(best, channel))
    own = probabilities.array[1:]
    return probabilities.with_array(own / (own + np.where(own == best, second, best) + 1e-9))


def nearest_exit(
    belief: Image, points: Array, normals: Array, reach_mm: float, level: float = 0.5
) -> tuple[Array, Array]:
    """The way along each normal to the nearest place where ``belief`` falls through ``level``.

    Also returns whether there is one within reach; the way is zero where there is not.
    """
    count = int(np.ceil(1.3 * reach_mm / belief.grid.spacing_mm.min()))
    steps = np.linspace(-reach_mm, reach_mm, 2 * count + 1)
    above = along_normals(belief, points, normals, steps) - np.float32(level)
    falls = (above[:, :-1] > 0) & (above[:, 1:] <= 0)
    nearest = np.where(falls, np.abs(steps[:-1] + steps[1:]), np.inf).argmin(axis=1)
    rows = np.arange(len(points))
    found, before, after = falls[rows, nearest], above[rows, nearest], above[rows, nearest + 1]
    ways = steps[nearest] + (steps[1] - steps[0]) * before / np.maximum(before - after, 1e-9)
    return np.where(found, ways, 0), found
