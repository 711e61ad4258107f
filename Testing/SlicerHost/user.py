"""What a user does and sees in a ShapeSeg panel. `ui` holds its widgets."""

from SlicerHost.application import wait_until


def wait_for_model(ui):
    wait_until(lambda: "Reading the model" not in ui.statusLabel.text)


def choose_model(ui, path):
    ui.modelPath.currentPath = str(path)
    wait_for_model(ui)


def run(ui, button):
    """Press a button that starts a job, and wait for the job's end."""
    button.click()
    assert (button.enabled, ui.applyButton.enabled) == (False, False)
    assert (ui.cancelButton.enabled, ui.progressBar.visible) == (True, True)
    wait_until(lambda: not ui.cancelButton.enabled)


def apply(ui):
    run(ui, ui.applyButton)


def load_sample(ui):
    run(ui, ui.sampleButton)
    wait_for_model(ui)


def rows(table):
    columns = range(table.columnCount)
    return [[table.item(row, column).text() for column in columns] for row in range(table.rowCount)]
