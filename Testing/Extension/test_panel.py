"""The GEMSegmentation panel, driven as a user would."""

import shutil

import numpy as np
import pytest
import qt
import slicer.util
from SlicerHost.application import wait_until
from SlicerHost.user import apply, choose_model, rows, wait_for_model
from SlicerHost.views import ThreeDView

import shapeseg
from shapeseg.library.phantoms import STRUCTURES
from shapeseg_slicer.records import Report, StructureReport
from shapeseg_slicer.segmentations import add_segmentation, report_of
from shapeseg_slicer.volumes import add_volume


@pytest.fixture
def module(gem_module):
    return gem_module


@pytest.fixture
def ready(ui, volume, phantom_model_file):
    """Return the controls once a model and a volume are chosen."""
    choose_model(ui, phantom_model_file)
    ui.volumeSelector.setCurrentNode(volume)
    return ui


def test_apply_is_disabled_with_the_reason_until_all_is_chosen(
    ui, scene, phantom, phantom_model_file, tmp_path
):
    def blocked_by(reason):
        return not ui.applyButton.enabled and reason in ui.statusLabel.text

    assert blocked_by("Choose a model file")
    choose_model(ui, tmp_path / "nowhere")
    assert blocked_by("There is no file")
    (tmp_path / "notes.shapeseg").write_text("no model")
    choose_model(ui, tmp_path / "notes.shapeseg")
    assert blocked_by("notes.shapeseg")
    choose_model(ui, phantom_model_file)
    assert blocked_by("Choose an input volume")
    assert ui.structuresLabel.text == ", ".join(structure.name for structure in STRUCTURES)
    volume = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode")
    assert blocked_by("empty")
    slicer.util.updateVolumeFromArray(volume, phantom[0].array)
    assert (ui.applyButton.enabled, ui.statusLabel.text) == (True, "")
    scene.RemoveNode(volume)
    assert blocked_by("Choose an input volume")


def test_a_slice_model_is_sent_to_the_other_module(ready, toy_model_file):
    choose_model(ready, toy_model_file)
    assert "Use it in AASM Segmentation" in ready.statusLabel.text
    assert not ready.applyButton.enabled


def test_apply_segments_with_the_chosen_method_and_shows_the_result(
    widget, ready, scene, phantom_model_file
):
    methods = shapeseg.load_model(phantom_model_file).methods
    assert (ready.methodBox.count, ready.methodBox.currentIndex) == (len(methods), 0)
    assert not ready.resultsSection.visible
    ready.methodBox.currentIndex = methods.index("gema")
    apply(ready)

    node = widget.logic.settings.segmentation
    assert report_of(node).method == "gema"
    assert ready.applyButton.enabled
    assert not ready.progressBar.visible
    assert ready.resultsSection.visible
    assert [row[:2] for row in rows(ready.resultsTable)] == [[s.name, "Found"] for s in STRUCTURES]
    with ThreeDView() as view:
        shown = view.picture()
        node.SetDisplayVisibility(False)
        assert (view.picture() != shown).any(axis=-1).mean() > 0.05
    scene.RemoveNode(node)
    assert not ready.resultsSection.visible


def test_after_cancel_apply_works_again_and_obeys_the_3d_setting(widget, ready, node_ids):
    before = node_ids()
    ready.applyButton.click()
    wait_until(lambda: ready.statusLabel.text != "Starting...")
    ready.cancelButton.click()
    assert (ready.statusLabel.text, node_ids()) == ("Cancelled.", before)
    assert not widget.logic.worker.alive
    ready.show3dBox.click()
    apply(ready)
    segmentation = widget.logic.settings.segmentation.GetSegmentation()
    assert not segmentation.ContainsRepresentation("Closed surface")


def test_a_blank_scan_is_refused_unless_forced(widget, ready, phantom):
    blank = np.zeros_like(phantom[0].array)
    ready.volumeSelector.setCurrentNode(add_volume(phantom[0].with_array(blank), "Blank"))
    apply(ready)
    assert ready.statusLabel.text.startswith("Failed: ")
    assert widget.logic.settings.segmentation is None
    assert not ready.forceBox.visible
    ready.advancedSection.collapsed = False
    assert ready.forceBox.visible
    ready.forceBox.click()
    apply(ready)
    assert widget.logic.settings.segmentation is not None
    assert ready.statusLabel.text.startswith("No structure was found")


def test_closing_the_scene_ends_the_job_and_keeps_only_the_model(
    widget, ready, scene, phantom_model_file
):
    ready.forceBox.checked = True
    ready.applyButton.click()
    scene.Clear()
    assert not widget.logic.worker.alive
    assert (ready.forceBox.checked, ready.cancelButton.enabled) == (False, False)
    assert ready.modelPath.currentPath == str(phantom_model_file)
    assert ready.statusLabel.text == "Choose an input volume."


def test_unloading_the_module_ends_the_worker(widget, ready):
    assert ready.applyButton.enabled
    assert widget.logic.worker.alive
    widget.cleanup()
    assert not widget.logic.worker.alive


def test_a_replaced_model_file_is_read_again_on_entering(widget, ui, tmp_path, phantom_model_file):
    path = tmp_path / "mine.shapeseg"
    path.write_text("not yet")
    choose_model(ui, path)
    assert ui.structuresLabel.text == ""
    shutil.copy(phantom_model_file, path)
    widget.enter()
    wait_for_model(ui)
    assert STRUCTURES[0].name in ui.structuresLabel.text


def test_settings_and_the_result_come_back_with_a_saved_scene(
    widget, ready, scene, phantom, phantom_model_file, tmp_path
):
    model_file = shutil.copy(phantom_model_file, tmp_path / "größe; 100% & more.shapeseg")
    choose_model(ready, model_file)
    ready.volumeSelector.setCurrentNode(add_volume(phantom[0], "Second"))
    ready.methodBox.currentIndex = last = ready.methodBox.count - 1
    ready.forceBox.checked = True
    apply(ready)
    table, bundle = rows(ready.resultsTable), str(tmp_path / "scene.mrb")
    assert scene.WriteToMRB(bundle)
    scene.Clear()
    ready.modelPath.currentPath = ""

    assert scene.ReadFromMRB(bundle)

    wait_for_model(ready)
    assert ready.modelPath.currentPath == str(model_file)
    assert ready.volumeSelector.currentNode().GetName() == "Second"
    assert (ready.methodBox.currentIndex, ready.forceBox.checked) == (last, True)
    assert rows(ready.resultsTable) == table
    assert widget.logic.settings.segmentation.GetSegmentation().GetNumberOfSegments() == len(table)


def test_every_status_is_worded_and_names_stay_plain_text(widget, ui, volume, phantom):
    structures = [
        StructureReport(3, "<b>Lobe</b>", [1, 0, 0], "present", 12.345, 0.914),
        StructureReport(5, "Bean", [0, 1, 0], "cut", 0.5, 0.5),
        StructureReport(300, "Horn", [0, 0, 1], "absent", 0.0, None),
        StructureReport(301, "Bulb", [0, 1, 1], "outside", 0.0, None),
    ]
    labels = np.where(phantom[1].array <= 5, phantom[1].array, 0)
    widget.logic.settings.segmentation = add_segmentation(volume, labels, Report("asm", structures))
    assert rows(ui.resultsTable) == [
        ["<b>Lobe</b>", "Found", "12.35", "91%"],
        ["Bean", "Cut off", "0.50", "50%"],
        ["Horn", "Absent", "", ""],
        ["Bulb", "Outside scan", "", ""],
    ]
    for label in (ui.structuresLabel, ui.statusLabel, ui.resultsLabel):
        assert label.textFormat == qt.Qt.PlainText
