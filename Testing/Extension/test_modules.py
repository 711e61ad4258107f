"""What holds for each module."""

from pathlib import Path

import pytest


@pytest.fixture(params=["gem_module", "aasm_module"])
def module(request):
    return request.getfixturevalue(request.param)


def test_the_module_file_is_what_slicer_expects(module):
    description = module.description
    path = Path(description.path)
    assert all([description.title, description.categories, description.contributors])
    assert all([description.helpText, description.acknowledgementText])
    assert path.read_bytes().isascii()
    assert list(path.parent.glob("*.py")) == [path]
    assert (path.parent / "Resources" / "Icons" / f"{path.stem}.png").is_file()


def test_every_control_has_a_tooltip_and_only_properties_that_exist(ui):
    controls = {
        name: control
        for name, control in vars(ui).items()
        if name.endswith(("Path", "Selector", "Box", "Button", "Table", "Section"))
        and not name.startswith("qt_")
    }
    assert len(controls) > 8
    for name, control in controls.items():
        assert control.toolTip or name.endswith("Section")
        assert [n for n in control.dynamicPropertyNames() if not n.data().startswith(b"_")] == []
