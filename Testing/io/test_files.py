import json
import shutil
import zipfile

import numpy as np
import pytest
import SimpleITK as sitk
from builders import box_grid, rigid

import shapeseg
from shapeseg import ShapeSegError
from shapeseg.imaging.image import Image
from shapeseg.io.files import replacing
from shapeseg.io.scans import read_image, read_labels, write_image
from shapeseg.io.tables import Table


@pytest.mark.parametrize("ending", [".nii.gz", ".nii", ".nrrd", ".mha"])
def test_an_oblique_image_keeps_its_values_and_place(ending, tmp_path, rng):
    grid = box_grid((3, 4, 5), (1, 2, 2.5)).moved(rigid((10, 20, 30), (5, 6, 7)))
    image, path = (
        Image(rng.integers(0, 99, grid.shape, np.int16), grid),
        tmp_path / f"a é 脳{ending}",
    )
    write_image(image, path)
    back = read_image(path)
    assert (back.array == image.array).all()
    assert back.grid.coincides_with(grid)
    np.testing.assert_allclose(
        sitk.ReadImage(path).TransformIndexToPhysicalPoint((3, 2, 1)),
        grid.to_lps((1, 2, 3)),
        atol=1e-3,
    )


@pytest.mark.parametrize("ending", [".nii.gz", ".nii", ".nrrd", ".mha"])
def test_a_truncated_scan_is_refused(ending, tmp_path, rng):
    grid, path = box_grid((20, 20, 20)), tmp_path / f"scan{ending}"
    write_image(Image(rng.integers(0, 999, grid.shape, np.int16), grid), path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ShapeSegError, match="damaged"):
        read_image(path)


def test_an_interpolated_label_map_is_refused(tmp_path, rng):
    grid = box_grid((2, 2, 2))
    write_image(Image(rng.random(grid.shape), grid), tmp_path / "soft.nii")
    with pytest.raises(ShapeSegError, match="whole numbers"):
        read_labels(tmp_path / "soft.nii")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def fill_the_disk():
        with replacing(tmp_path / "result.txt") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "result.txt").write_text("old")
    with pytest.raises(ShapeSegError, match="No space"):
        fill_the_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    Table.of([{"structure": "=1+1", "mean": -2.5}]).save(tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text(encoding="utf-8-sig").split() == [
        "structure,mean",
        "'=1+1,-2.5",
    ]


def test_a_model_loses_nothing_in_loading(phantom_model_file, tmp_path):
    def content(path):
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        return json.loads(members.pop("manifest.json")), members

    shapeseg.load_model(phantom_model_file).save(tmp_path / "again.shapeseg")
    assert content(tmp_path / "again.shapeseg") == content(phantom_model_file)


def test_a_model_holds_plain_numbers_and_no_names_of_its_scans(phantom_model_file, phantom_atlases):
    content = phantom_model_file.read_bytes()
    assert b"phantom0" not in content
    assert phantom_atlases.name.encode() not in content
    with np.load(phantom_model_file, allow_pickle=False) as archive:
        assert all(
            archive[name].dtype.kind in "biuf" for name in archive if name != "manifest.json"
        )


def test_a_newer_format_asks_for_an_update(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.shapeseg", "w") as archive:
        archive.writestr(
            "manifest.json",
            json.dumps({"format": "shapeseg-model", "format_version": 99, "written_by": "9.0"}),
        )
    with pytest.raises(ShapeSegError, match="Update ShapeSeg"):
        shapeseg.load_model(tmp_path / "new.shapeseg")


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[: len(b) // 2], lambda b: b[:9999] + bytes(999) + b[10998:], lambda _: b""],
)
def test_a_damaged_model_is_refused(damage, phantom_model_file, tmp_path):
    path = shutil.copy(phantom_model_file, tmp_path / "damaged.shapeseg")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ShapeSegError, match="damaged"):
        shapeseg.load_model(path)
