"""Starting a job from a button, and following it."""

from collections.abc import Callable
from typing import Any

from shapeseg import ShapeSegError
from shapeseg_slicer.job import Job, State


class JobControls:
    """A start button, a Cancel button, a progress bar and a plain-text status label.

    ``start`` begins the job. ``on_done`` gets its result and returns a line for the user.
    """

    def __init__(
        self,
        widgets: tuple[Any, Any, Any, Any],
        start: Callable[[], Job],
        on_done: Callable[[Any], str],
    ) -> None:
        self._start_button, self._cancel_button, self._bar, self._status = widgets
        self._start, self._on_done = start, on_done
        self._job: Job | None = None
        self._problem: str | None = None
        self._outcome = ""
        self._start_button.connect("clicked()", self._run)
        self._cancel_button.connect("clicked()", self._cancel)

    def set_problem(self, problem: str | None) -> None:
        """Disable the start button and show why, or enable it."""
        self._problem = problem
        self._show()

    def forget_outcome(self) -> None:
        self._outcome = ""
        self._show()

    def _run(self) -> None:
        try:
            self._job = self._start()
            self._job.observe(self._follow)
            self._outcome = ""
        except ShapeSegError as error:
            self._outcome = f"Failed: {error}"
        self._show()

    def _cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()

    def _follow(self) -> None:
        job = self._job
        if job is not None and not job.running:
            self._job = None
            if job.state is State.DONE:
                self._outcome = self._on_done(job.result)
            else:
                self._outcome = ("Failed: " if job.state is State.FAILED else "") + job.message
        self._show()

    def _show(self) -> None:
        job = self._job
        self._start_button.enabled = job is None and self._problem is None
        self._cancel_button.enabled = self._bar.visible = job is not None
        if job is None:
            self._status.text = "\n".join(filter(None, (self._outcome, self._problem)))
        else:
            self._bar.value = round(100 * job.fraction)
            self._status.text = f"{job.stage[:1].upper()}{job.stage[1:]}..."
