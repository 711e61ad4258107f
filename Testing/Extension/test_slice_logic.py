"""AASMSegmentation's logic on its own, with the real worker and library."""

from contextlib import closing

import numpy as np
import pytest
import slicer.util
import vtk

import shapeseg
from shapeseg import ShapeSegError
from shapeseg_slicer.job import State
from shapeseg_slicer.segmentations import report_of, segment_id
from shapeseg_slicer.tables import read_row, table_of
from shapeseg_slicer.volumes import add_volume


@pytest.fixture
def logic(aasm_module):
    with closing(aasm_module.new_logic()) as logic:
        yield logic


@pytest.fixture
def volume(toy):
    return add_volume(toy[0], "Toy")


def test_the_self_test_passes(aasm_module, scene, temporary_files):
    aasm_module.run_self_test()
    assert scene.GetNumberOfNodesByClass("vtkMRMLTableNode") == 1
    assert temporary_files() == []


def test_the_scene_gets_the_librarys_labels_notes_and_measurements(
    logic, toy, volume, toy_model_file, node_ids, temporary_files
):
    before, fractions = node_ids(), []
    job = logic.segment(volume, toy_model_file)
    job.observe(lambda: fractions.append(job.fraction))
    node = job.wait()

    model = shapeseg.load_model(toy_model_file)
    expected = model.segment(toy[0])
    measured, table = model.measure(toy[0], expected.labels), table_of(node)
    assert node_ids() - before == {node.GetID(), node.GetDisplayNodeID(), table.GetID()}
    found = slicer.util.arrayFromSegmentBinaryLabelmap(node, segment_id(1))
    assert np.array_equal(found > 0, expected.labels.array == 1)
    assert report_of(node).notes == list(expected.notes)
    assert table.GetNumberOfRows() == len(measured.rows)
    for index, (first, *others) in enumerate(measured.rows):
        cells = zip(measured.columns, (str(first), *others), strict=True)
        wanted = {name: cell for name, cell in cells if cell is not None}
        assert read_row(table, index) == pytest.approx(wanted)
    assert fractions == sorted(fractions)
    assert temporary_files() == []


def test_a_warped_volume_is_measured_as_the_views_show_it(logic, scene, volume, toy_model_file):
    def total():
        table = table_of(logic.segment(volume, toy_model_file).wait())
        return read_row(table, table.GetNumberOfRows() - 1)["label_1_ml"]

    plain = total()
    stretch, corners = vtk.vtkThinPlateSplineTransform(), (vtk.vtkPoints(), vtk.vtkPoints())
    for x, y, z in np.indices((2, 2, 2)).reshape(3, -1).T * 300.0:
        corners[0].InsertNextPoint(x, y, z)
        corners[1].InsertNextPoint(x, y, 2 * z)
    stretch.SetBasisToR()
    stretch.SetSourceLandmarks(corners[0])
    stretch.SetTargetLandmarks(corners[1])
    parent = scene.AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(stretch)
    volume.SetAndObserveTransformNodeID(parent.GetID())
    assert not parent.IsLinear()
    assert total() == pytest.approx(2 * plain, rel=0.1)


def test_a_result_with_nothing_in_it_is_kept_and_gets_no_table(logic, phantom, phantom_model_file):
    blank = add_volume(phantom[0].with_array(np.zeros_like(phantom[0].array)), "Blank")
    node = logic.segment(blank, phantom_model_file, force=True).wait()
    assert (node.GetSegmentation().GetNumberOfSegments(), table_of(node)) == (0, None)


def test_an_impossible_height_fails_the_job_and_leaves_nothing(
    logic, volume, toy_model_file, node_ids, temporary_files
):
    before = node_ids()
    with pytest.raises(ShapeSegError, match="height"):
        logic.segment(volume, toy_model_file, "malf", height_m=175).wait()
    assert (node_ids(), temporary_files()) == (before, [])


def test_a_volume_that_is_resized_meanwhile_gets_no_table(logic, volume, toy_model_file, node_ids):
    before = node_ids()
    job = logic.segment(volume, toy_model_file, "malf")
    slicer.util.updateVolumeFromArray(volume, np.zeros((4, 5, 6), np.int16))
    with pytest.raises(ShapeSegError, match="changed"):
        job.wait()
    assert node_ids() == before


@pytest.mark.parametrize("interruption", ["Cancelled", "deleted", "closed"])
def test_a_job_that_is_interrupted_while_measuring_leaves_no_node_process_or_file(
    logic, volume, toy_model_file, node_ids, temporary_files, interrupt, interruption
):
    before = node_ids()
    job = logic.segment(volume, toy_model_file, "malf")
    job.observe(lambda: job.running and job.stage == "Measuring" and interrupt(job, interruption))
    with pytest.raises(ShapeSegError, match=interruption):
        job.wait()
    assert node_ids() <= before
    assert (logic.worker.alive, temporary_files()) == (False, [])


@pytest.mark.parametrize("interruption", ["Cancelled", "closed"])
def test_an_interrupted_sample_leaves_no_node_process_or_file(
    logic, cached_files, node_ids, temporary_files, interrupt, interruption
):
    before, stages = node_ids(), set()

    def stop_once_training():
        stages.add(job.stage)
        if job.running and len(stages) > 1:
            interrupt(job, interruption)

    job = logic.load_sample()
    job.observe(stop_once_training)
    with pytest.raises(ShapeSegError, match=interruption):
        job.wait()
    assert job.state is State.CANCELLED
    assert node_ids() <= before
    assert (logic.worker.alive, temporary_files(), cached_files()) == (False, [], [])
