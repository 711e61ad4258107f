import json

import numpy as np
import pytest
from builders import box_grid, ellipsoid, rigid

import shapeseg
from shapeseg import ShapeSegError
from shapeseg.api import find_atlases
from shapeseg.imaging.image import Image
from shapeseg.io.scans import write_image
from shapeseg.library.cohorts import write_atlas_folder

GRID = box_grid((6, 6, 6))
LABELS = Image(np.uint8(ellipsoid(GRID, 5)) + ellipsoid(GRID, 2), GRID)


@pytest.fixture
def folder(tmp_path):
    write_atlas_folder(tmp_path, [(LABELS, LABELS)] * 3, {2: "Core"})
    return tmp_path


def names(atlases):
    return {structure.value: structure.name for structure in atlases.structures}


def test_structures_come_from_the_option_else_the_description_else_the_labels(folder):
    assert names(find_atlases(folder, structures=[1])) == {1: "Structure 1"}
    assert names(find_atlases(folder)) == {2: "Core"}
    (folder / "dataset.json").write_text(json.dumps({"labels": {"background": 0, "Shell": 1}}))
    assert names(find_atlases(folder)) == {1: "Shell"}
    assert names(find_atlases(folder, "abdominal-wall")) == {
        1: "Abdominal wall",
        2: "Abdominal cavity",
    }
    (folder / "dataset.json").unlink()
    assert list(names(find_atlases(folder))) == [1, 2]


def test_hidden_files_are_ignored_and_a_scan_without_labels_is_named(folder):
    (folder / "images" / "._phantom001.nii.gz").touch()
    assert len(find_atlases(folder).cases) == 3
    (folder / "labels" / "phantom002.nii.gz").unlink()
    with pytest.raises(ShapeSegError, match=r"phantom002.*no partner"):
        find_atlases(folder)


@pytest.mark.parametrize(
    "text",
    [
        "subject,image,labels\n007,images/phantom001.nii.gz,labels/phantom001.nii.gz\n",
        "\ufeffMy cases;;\r\n Labels ;Image;Subject\r\n;;\r\n"
        "labels\\phantom001.nii.gz;images\\phantom001.nii.gz;007\r\n",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(text, folder):
    (folder / "cases.csv").write_bytes(text.encode())
    (case,) = find_atlases(folder / "cases.csv").cases
    assert case.subject == "007"
    assert (case.read_labels().array == LABELS.array).all()


def test_landmarks_saved_as_ras_are_read_as_lps(folder):
    points = [
        {"label": "pubis", "position": [1, 2, 3]},
        {"label": "xiphoid", "positionStatus": "undefined"},
    ]
    (folder / "p.mrk.json").write_text(
        json.dumps({"markups": [{"coordinateSystem": "RAS", "controlPoints": points}]})
    )
    (folder / "cases.csv").write_text(
        "subject,image,labels,landmarks\na,images/phantom001.nii.gz,labels/phantom001.nii.gz,p.mrk.json"
    )
    found = find_atlases(folder / "cases.csv").cases[0].read_landmarks()
    assert {name: point.tolist() for name, point in found.items()} == {"pubis": [-1, -2, 3]}


def test_bids_masks_are_merged_with_the_inner_one_on_top(tmp_path):
    (tmp_path / "dataset_description.json").write_text("{}")
    for name in ("sub-1Ses2_run-1_T2starw", "sub-1Ses2_run-2_T2starw"):
        write_image(LABELS, tmp_path / "sub-1Ses2" / "anat" / f"{name}.nii.gz")
    for kind, least in (("seg", 1), ("gmseg", 2)):
        path = (
            tmp_path
            / "derivatives/labels/sub-1Ses2/anat"
            / f"sub-1Ses2_run-1_T2starw_{kind}.nii.gz"
        )
        write_image(LABELS.with_array(np.float64(LABELS.array >= least)), path)
    (case,) = find_atlases(tmp_path, "spinal-cord").cases
    assert case.subject == "sub-1"
    assert (case.read_labels().array == LABELS.array).all()


@pytest.mark.parametrize(
    ("kind", "image", "message"),
    [
        ("labels", LABELS.moved(rigid((0, 0, 0), (90, 0, 0))), "phantom002 lie mostly outside"),
        ("labels", LABELS.with_array(0 * LABELS.array), "phantom002 has none"),
        ("images", LABELS.with_array(0 * LABELS.array), "phantom002 is blank"),
    ],
)
def test_a_bad_case_is_named_before_any_training(kind, image, message, folder):
    write_image(image, folder / kind / "phantom002.nii.gz")
    with pytest.raises(ShapeSegError, match=message):
        shapeseg.train(folder)


def test_a_structure_that_no_case_has_is_named(folder):
    with pytest.raises(ShapeSegError, match=r"value 9\) is labelled in 0"):
        shapeseg.train(folder, structures=[2, 9])
