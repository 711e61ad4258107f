"""The AASMSegmentation panel, driven as a user would."""

from pathlib import Path

import numpy as np
import pytest
import qt
import slicer.util
from SlicerHost.user import apply, choose_model, load_sample, rows, wait_for_model
from SlicerHost.views import SliceView

from shapeseg_slicer.records import Measurements, Report, StructureReport
from shapeseg_slicer.segmentations import add_segmentation
from shapeseg_slicer.tables import add_table, new_table, table_of
from shapeseg_slicer.volumes import add_volume

NOTES = ["Slices 0 to 6 were <b>left out</b>.", "The body is cut."]
MEASUREMENTS = Measurements(
    ["slice", "visceral_fat_cm2", "muscle_hu", "fat_fcm", "label_1_ml", "level"],
    [
        [7, 101.239, 41.5, None, None, "L3"],
        [8, 0.0, None, 0.5, None, None],
        ["total", None, -3.25, 0.25, 1234.5, None],
    ],
)


@pytest.fixture
def module(aasm_module):
    return aasm_module


@pytest.fixture
def volume(toy):
    return add_volume(toy[0], "Toy")


@pytest.fixture
def result(widget, volume, toy):
    """Show a segmentation with known notes and measurements, and return it."""
    structure = StructureReport(1, "Triangle", [1, 0, 0], "present", 1, 1)
    node = add_segmentation(volume, toy[1].array, Report("asm", [structure], NOTES))
    add_table(new_table(MEASUREMENTS), volume, node)
    widget.logic.settings.segmentation = node
    return node


def choices(box):
    return [box.itemText(index) for index in range(box.count)]


def test_load_sample_chooses_a_lasting_model_and_a_new_volume_that_apply_measures(
    widget, ui, volume, cached_files, temporary_files
):
    assert (ui.sampleButton.enabled, ui.applyButton.enabled) == (True, False)
    with SliceView(volume) as view:
        view.node.JumpSliceByCentering(500, 500, 500)
        load_sample(ui)
        sample = ui.volumeSelector.currentNode()
        assert sample is not volume
        assert view.logic.GetSliceCompositeNode().GetBackgroundVolumeID() == sample.GetID()
        assert view.picture().any()
    assert cached_files() == [Path(ui.modelPath.currentPath)]
    assert (ui.structuresLabel.text, ui.methodBox.count) == ("Triangle", 3)
    assert "Press Apply" in ui.statusLabel.text
    assert not ui.measurementsSection.visible

    apply(ui)

    [[name, status, volume_ml, _]] = rows(ui.resultsTable)
    assert (name, status) == ("Triangle", "Found")
    assert ui.measurementsSection.visible
    assert ["Triangle", volume_ml, "ml"] in rows(ui.measurementsTable)
    assert ui.rowBox.count == 1 + len(slicer.util.arrayFromVolume(sample))
    assert table_of(widget.logic.settings.segmentation).GetName() in ui.tableLabel.text
    assert temporary_files() == []


def test_cancel_stops_loading_the_sample(widget, ui, node_ids):
    before = node_ids()
    ui.sampleButton.click()
    ui.cancelButton.click()
    assert ui.statusLabel.text == "Cancelled.\nChoose a model file."
    assert (ui.sampleButton.enabled, widget.logic.worker.alive, node_ids()) == (True, False, before)


@pytest.mark.usefixtures("volume")
def test_a_model_of_3d_organs_is_sent_to_the_other_module(ui, phantom_model_file, toy_model_file):
    choose_model(ui, phantom_model_file)
    assert "Use it in GEM Segmentation" in ui.statusLabel.text
    assert not ui.applyButton.enabled
    choose_model(ui, toy_model_file)
    assert (ui.applyButton.enabled, ui.statusLabel.text) == (True, "")


def test_the_height_goes_to_the_job_in_metres_and_stays_with_its_volume(
    widget, ui, volume, toy, toy_model_file, monkeypatch
):
    def height_sent():
        ui.applyButton.click()
        ui.cancelButton.click()
        return jobs[-1].arguments["height_m"]

    jobs, submit = [], widget.logic.worker.submit
    monkeypatch.setattr(widget.logic.worker, "submit", lambda job: jobs.append(job) or submit(job))
    choose_model(ui, toy_model_file)
    assert (ui.heightBox.text, height_sent()) == ("Not given", None)
    ui.heightBox.value = 175
    assert (ui.heightBox.text, height_sent()) == ("175 cm", 1.75)
    ui.volumeSelector.setCurrentNode(add_volume(toy[0], "Another patient"))
    assert (ui.heightBox.text, height_sent()) == ("Not given", None)
    ui.volumeSelector.setCurrentNode(volume)
    assert height_sent() == 1.75
    ui.heightBox.value = 0
    assert (ui.heightBox.text, height_sent()) == ("Not given", None)


@pytest.mark.usefixtures("result")
def test_totals_come_first_and_each_slice_shows_the_cells_that_apply_to_it(ui):
    assert choices(ui.rowBox) == ["All slices: volumes and means", "Slice 7", "Slice 8"]
    assert rows(ui.measurementsTable) == [
        ["Triangle", "1234.50", "ml"],
        ["Muscle", "-3.25", "HU"],
        ["Fat (fuzzy c-means)", "0.25", ""],
    ]
    ui.rowBox.currentIndex = 1
    ui.forceBox.click()
    assert rows(ui.measurementsTable) == [
        ["Visceral fat", "101.24", "cm²"],
        ["Muscle", "41.50", "HU"],
        ["Level", "L3", ""],
    ]
    ui.rowBox.currentIndex = 2
    assert rows(ui.measurementsTable) == [
        ["Visceral fat", "0.00", "cm²"],
        ["Fat (fuzzy c-means)", "0.50", ""],
    ]


@pytest.mark.usefixtures("result")
def test_notes_are_shown_as_plain_text(ui):
    assert ui.notesLabel.visible
    assert ui.notesLabel.text.splitlines() == NOTES
    assert ui.notesLabel.textFormat == ui.tableLabel.textFormat == qt.Qt.PlainText


def test_the_panel_follows_a_table_that_is_renamed_emptied_or_deleted(ui, scene, result):
    table = table_of(result)
    table.SetName("Patient 12")
    assert "Patient 12" in ui.tableLabel.text
    table.RemoveAllColumns()
    assert (choices(ui.rowBox), rows(ui.measurementsTable)) == ([], [])
    scene.RemoveNode(table)
    assert (ui.resultsSection.visible, ui.measurementsSection.visible) == (True, False)


@pytest.mark.usefixtures("result")
def test_the_height_notes_and_measurements_come_back_with_a_saved_scene(ui, scene, tmp_path):
    def shown():
        return ui.heightBox.text, ui.notesLabel.text, choices(ui.rowBox), rows(ui.measurementsTable)

    ui.heightBox.value = 158
    before, bundle = shown(), str(tmp_path / "scene.mrb")
    assert scene.WriteToMRB(bundle)
    scene.Clear()
    assert shown() == ("Not given", "", [], [])
    assert scene.ReadFromMRB(bundle)
    wait_for_model(ui)
    assert shown() == before


def test_a_blank_scan_fails_and_adds_nothing(ui, toy, toy_model_file, node_ids):
    add_volume(toy[0].with_array(np.zeros_like(toy[0].array)), "Blank")
    choose_model(ui, toy_model_file)
    before = node_ids()
    apply(ui)
    assert ui.statusLabel.text.startswith("Failed: ")
    assert node_ids() == before
