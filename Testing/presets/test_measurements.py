"""Measurements of shapes of known size."""

import numpy as np
import pytest
from builders import box_grid, rigid

from shapeseg.atlas.cases import named_structures
from shapeseg.imaging.image import Image
from shapeseg.imaging.stack import Stack
from shapeseg.presets.cord.morphometry import measure_cord
from shapeseg.presets.wall.body import body_mask
from shapeseg.presets.wall.composition import measure_composition

STRUCTURES = named_structures({1: "Outer", 2: "Inner"})


@pytest.mark.parametrize("degrees", [(0, 0, 0), (25, 0, 0), (15, -20, 0)])
def test_a_tilted_cord_has_the_cross_section_of_an_upright_one(degrees):
    grid = box_grid((22, 22, 24), (0.2, 0.2, 3))
    x, y, _ = grid.coordinates(rigid(degrees))
    labels = np.uint8(np.hypot(x / 6, y / 4) < 1) + (np.hypot(x / 3, y / 1.5) < 1)
    *rows, total = measure_cord(STRUCTURES, Stack.of(Image(labels, grid)))
    for row in (*rows, total):
        assert row["cord_mm2"] == pytest.approx(24 * np.pi, rel=0.02)
        assert row["gray_matter_mm2"] == pytest.approx(4.5 * np.pi, rel=0.04)
        assert row["white_matter_mm2"] == pytest.approx(19.5 * np.pi, rel=0.02)
        assert row["right_left_diameter_mm"] == pytest.approx(12, rel=0.02)
        assert row["front_back_diameter_mm"] == pytest.approx(8, rel=0.02)
        assert row["eccentricity"] == pytest.approx(np.sqrt(1 - 4 / 9), abs=0.02)


class Trunk:
    """A round trunk on a table, with an arm against it. Slice 2 runs through a disc."""

    def __init__(self, half_width_mm=260):
        self.grid = box_grid((half_width_mm, 190, 10), (1, 1, 5))
        self.x, self.y, z = self.grid.coordinates()
        spine = (np.abs(self.x) < 30) & (self.y > 60)
        self.labels = np.uint8(self.disc(130)) + (self.disc(115) & ~spine)
        self.vertebra = self.disc(17, 0, 77)
        self.hu = np.full(self.grid.shape, -1000, np.int16)
        for mask, value in (
            (self.disc(45, 192, 0), -100),
            ((self.y > 150) & (self.y < 158), 100),
            (self.disc(150), -100),
            (self.labels == 1, 50),
            (self.labels == 2, -90),
            (self.disc(30, -50, 0), 60),
            (self.vertebra, np.where(z == 0, 80, 400)),
            (self.disc(13, 0, 77) & (z != 0), 100),
        ):
            self.hu[:] = np.where(mask, value, self.hu)

    def disc(self, radius, x=0, y=0):
        return np.hypot(self.x - x, self.y - y) < radius

    def measured(self, height_m=None):
        stacks = (Stack.of(Image(array, self.grid)) for array in (self.hu, self.labels))
        return measure_composition(STRUCTURES, *stacks, height_m)


def test_the_body_is_found_without_table_or_arm():
    trunk = Trunk()
    body = body_mask(Stack.of(Image(trunk.hu, trunk.grid)).slice(0))
    assert body.sum() == pytest.approx(np.pi * 150**2, rel=0.01)


def test_fat_has_its_known_area_volume_and_density():
    trunk = Trunk()
    row, *_, total = trunk.measured()
    visceral_cm2 = (trunk.hu[..., 0] == -90).sum() / 100
    for method in ("", "_fcm"):
        assert row[f"subcutaneous_fat{method}_cm2"] == pytest.approx(
            np.pi * (15**2 - 13**2), rel=0.03
        )
        assert row[f"visceral_fat{method}_cm2"] == pytest.approx(visceral_cm2)
    assert total["visceral_fat_ml"] == pytest.approx(visceral_cm2 * 2.5)
    assert (row["subcutaneous_fat_mean_hu"], row["visceral_fat_mean_hu"]) == (-100, -90)
    assert row["visceral_to_subcutaneous"] == pytest.approx(
        visceral_cm2 / row["subcutaneous_fat_cm2"]
    )
    assert total["body_cut"] == "no"


def test_marrow_and_discs_are_not_muscle():
    trunk = Trunk()
    for row in trunk.measured(height_m=2.0)[:-1]:
        assert row["muscle_mean_hu"] == pytest.approx(50, abs=0.1)
        assert row["muscle_cm2"] == pytest.approx((trunk.hu[..., 0] == 50).sum() / 100, rel=0.05)
        assert row["muscle_index_cm2_m2"] == pytest.approx(row["muscle_cm2"] / 4)


def test_the_edges_of_gas_and_mottled_bowel_contents_are_not_fat():
    trunk = Trunk()
    before = trunk.measured()[0]["visceral_fat_cm2"]
    trunk.hu[trunk.disc(20, -50, 0)] = -120
    trunk.hu[trunk.disc(19, -50, 0) & (trunk.x % 6 < 2) & (trunk.y % 6 < 2)] = -700
    assert trunk.measured()[0]["visceral_fat_cm2"] == pytest.approx(before, abs=1)  # of 12.6


def test_a_body_cut_by_the_field_of_view_is_marked():
    assert {row["body_cut"] for row in Trunk(half_width_mm=140).measured()} == {"yes"}
