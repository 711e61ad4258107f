"""Learning a set of organs from labelled scans."""

import numpy as np

from shapeseg.atlas.bank import AtlasBank
from shapeseg.atlas.building import build_template
from shapeseg.atlas.cases import AtlasSet
from shapeseg.atlas.fusion import fuse
from shapeseg.atlas.intensity import IntensityScale
from shapeseg.atlas.screening import Expectations
from shapeseg.atlas.teaching import Lesson, train_corrector
from shapeseg.errors import ShapeSegError
from shapeseg.fitting.profiles import ProfileModel
from shapeseg.geometry.wavelets import wavelets
from shapeseg.parallel import parallel_map
from shapeseg.presets.organs.model import OrganModel
from shapeseg.presets.organs.reading import read_examples
from shapeseg.presets.organs.settings import OrganSettings
from shapeseg.progress import Progress
from shapeseg.shape.clustering import build_hierarchy
from shapeseg.shape.correspondence import find_landmarks, structure_masks


def train_organs(atlases: AtlasSet, settings: OrganSettings, progress: Progress) -> OrganModel:
    _, subjects = np.unique([case.subject for case in atlases.cases], return_inverse=True)
    examples = read_examples(atlases, progress.part(0, 0.05))
    if subjects.max() == 0:
        raise ShapeSegError("All scans are of one subject. Training needs several subjects.")
    count, truths = len(atlases.structures), [example.classes for example in examples]

    masks = parallel_map(lambda truth: structure_masks(truth, range(1, count + 1)), truths)
    landmarks = find_landmarks(masks, progress.part(0.05, 0.25))
    progress.report("Clustering the landmarks", 0.25)
    shapes = landmarks.aligned(scale=not settings.shape.keep_size)
    hierarchy = build_hierarchy(shapes, wavelets(count), settings.shape)

    intensity = IntensityScale.learn(
        [e.all_values for e in examples], [e.near_values for e in examples]
    )
    built = build_template(
        [example.scan for example in examples],
        landmarks.points_lps,
        landmarks.weights,
        intensity,
        settings.registration,
        progress.part(0.27, 0.5),
    )
    del examples
    alignments, grid = built.alignments, built.template.image.grid
    progress.report("Warping the atlases", 0.5)
    bank = AtlasBank.build(grid, alignments, truths)
    profiles = ProfileModel.learn(
        [alignment.image for alignment in alignments],
        landmarks.points_lps,
        landmarks.weights,
        wavelets(count).topologies[0],
        float(grid.spacing_mm.mean()),
        settings.profiles,
    )

    def lesson(case: int) -> Lesson:
        others = np.flatnonzero(subjects != subjects[case])
        nearest = bank.nearest(alignments[case], settings.fusion.atlases, others)
        fused = fuse(alignments[case], nearest, count + 1, settings.fusion).astype(np.float16)
        return Lesson(alignments[case], fused, truths[case], int(subjects[case]))

    lessons = parallel_map(lesson, range(len(truths)), progress.part(0.55, 0.65), "Fusing labels")
    corrector = train_corrector(lessons, settings.corrector, progress.part(0.65, 1))
    progress.report("Done", 1)
    return OrganModel(
        structures=atlases.structures,
        settings=settings,
        shapes=shapes,
        present=landmarks.present,
        hierarchy=hierarchy,
        template=built.template,
        template_points=built.mean_points,
        bank=bank,
        corrector=corrector,
        profiles=profiles,
        expectations=Expectations.learn(alignments, truths, count),
    )
