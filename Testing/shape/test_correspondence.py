import numpy as np
import pytest
from builders import box_grid, ellipsoid, rigid

from shapeseg.geometry.mesh import Surface
from shapeseg.geometry.metrics import dice
from shapeseg.geometry.raster import rasterise
from shapeseg.imaging.image import Image, transform_points
from shapeseg.shape.correspondence import find_landmarks, structure_masks
from shapeseg.shape.settling import MESH

GRID = box_grid((30, 24, 20))
LENGTHS = (15, 17, 19, 21)


@pytest.fixture(scope="module")
def label_maps():
    """A blob with a tunnel and a stray, and a thin sheet that the last case lacks."""
    x, y, _ = GRID.coordinates()
    maps = []
    for length in LENGTHS:
        blob = ellipsoid(GRID, (length, 10, 8), (0, -8, 0)) | ellipsoid(GRID, 6, (-9, -14, 5))
        blob &= np.hypot(x - 4, y + 8) > 1.2
        sheet = ellipsoid(GRID, (length, 1.6, 13), (3, 12, 0)) & (length < LENGTHS[-1])
        maps.append(Image((blob | ellipsoid(GRID, 1.5, (26, -20, 16))) + 2 * sheet, GRID))
    return maps


def landmarks_of(maps):
    return find_landmarks([structure_masks(labels, (1, 2)) for labels in maps])


@pytest.fixture(scope="module")
def landmarks(label_maps):
    return landmarks_of(label_maps)


def test_meshes_reproduce_awkward_labels_without_flipped_triangles(label_maps, landmarks):
    assert landmarks.present.tolist() == [[True, True]] * 3 + [[True, False]]
    for case, structure in np.argwhere(landmarks.present):
        points = landmarks.points_lps[case].reshape(2, -1, 3)[structure]
        drawn = rasterise(Surface(points, MESH.cells), GRID)
        assert dice(drawn, label_maps[case].array == structure + 1) > 0.93
        assert not MESH.flipped_cells(points).any()


def test_the_same_landmark_marks_the_tip_in_every_case(landmarks):
    blobs = landmarks.points_lps[:, : len(MESH)]
    tips = blobs[:, blobs[0, :, 0].argmax()]
    np.testing.assert_allclose(tips, [(length, -8, 0) for length in LENGTHS], atol=2.5)


def test_landmarks_ignore_case_order_and_rigid_motion(label_maps, landmarks):
    motion = rigid((50, -20, 100), (30, 0, -80))
    other = landmarks_of([labels.moved(motion) for labels in label_maps[::-1]])
    assert (
        np.abs(other.points_lps[::-1] - transform_points(motion, landmarks.points_lps)).max() < 1e-6
    )
