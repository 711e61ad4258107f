"""One small split of each real set. Cross-validation is in Benchmarks."""

from dataclasses import replace

import numpy as np
import pytest
from builders import mean_dice
from scipy import ndimage

import shapeseg
from shapeseg.api import find_atlases
from shapeseg.geometry.metrics import dice


def split(source, preset, training, test):
    atlases = find_atlases(source, preset)
    cases = tuple(atlases.cases[number] for number in training)
    assert atlases.cases[test].subject not in {case.subject for case in cases}
    return shapeseg.train(replace(atlases, cases=cases), preset=preset), atlases.cases[test]


@pytest.fixture(scope="module")
def brain(shared_data):
    return split(shared_data / "brain", "organs", (1, 3, 5, 8, 15, 17), 6)


@pytest.fixture(scope="module")
def wall(shared_data):
    return split(shared_data / "abdomen" / "wall.csv", "abdominal-wall", (1, 3, 5, 9, 10, 11), 15)


def test_a_brain_is_segmented(brain):
    model, case = brain
    scan, truth, values = case.read_image(), case.read_labels(), [s.value for s in model.structures]
    scores = {m: mean_dice(model.segment(scan, m).labels, truth, values) for m in model.methods}
    assert scores["aasm"] > 0.91
    assert scores["aasm"] > scores["gema"] > max(scores["asm"], 0.85)


def test_a_head_with_its_skull_has_matching_left_and_right_structures(brain, shared_data):
    results = brain[0].segment(shared_data / "unlabelled" / "head-t1.nii.gz").structures
    for left, right in (results[2:4], results[4:6]):
        assert 2.5 < left.volume_ml < 7
        assert left.volume_ml == pytest.approx(right.volume_ml, rel=0.25)
        assert left.surface.points_lps[:, 0].mean() > right.surface.points_lps[:, 0].mean()


@pytest.mark.parametrize(
    "name", ["abdomen/images/0001.nii.gz", "cord/sub-9418/anat/sub-9418_run-1_T2starw.nii.gz"]
)
def test_the_brain_model_refuses_other_anatomy(brain, shared_data, name):
    with pytest.raises(shapeseg.ShapeSegError, match=f"{name[-12:]}.*does not look like"):
        brain[0].segment(shared_data / name)


def test_the_wall_is_closed_and_the_slices_left_out_are_named(wall):
    model, case = wall
    result, truth = model.segment(case.read_image()), case.read_labels().array
    labelled = truth.any(axis=(1, 2))
    assert dice(result.labels.array[labelled] == 1, truth[labelled] == 1) > 0.88
    for labels in result.labels.array[result.labels.array.any(axis=(1, 2))]:
        assert ndimage.label(labels == 2)[1] == 1
        assert labels[ndimage.binary_dilation(labels == 2, np.ones((3, 3)))].all()
    assert "outside the range" in result.notes[0]
    assert np.linalg.norm(result.landmarks_lps["pubis"] - case.read_landmarks()["pubis"]) < 25


def test_a_dicom_slab_and_one_slice_of_it_agree(wall, shared_data):
    scan = shapeseg.io.scans.read_image(shared_data / "unlabelled" / "abdomen-dicom")
    box = (slice(10, 11), *(slice(0, length) for length in scan.grid.shape[1:]))
    slab, single = (wall[0].segment(image).labels for image in (scan, scan.crop(box)))
    assert slab.array.any(axis=(1, 2)).all()
    assert dice(slab.crop(box).array == 1, single.array == 1) > 0.9


def test_a_cord_is_found_and_measured(shared_data):
    model, case = split(shared_data / "cord", "spinal-cord", (2, 3, 4), 0)
    scan, truth = case.read_image(), case.read_labels().array
    labels = model.segment(scan).labels
    assert dice(labels.array > 0, truth > 0) > 0.92
    assert dice(labels.array == 2, truth == 2) > 0.75
    assert 70 < model.measure(scan, labels).column("cord_mm2")[-1] < 100
