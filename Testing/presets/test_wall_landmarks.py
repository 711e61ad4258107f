from shapeseg.presets.wall.landmarks import known_landmarks


def test_landmarks_are_known_by_the_start_of_a_word():
    marked = {"F_Umbilicus": 1, "Pubic symphysis": 2, "xiphoid": 3, "Lumbar 3": 4}
    assert known_landmarks(marked) == {"umbilicus": 1, "pubis": 2, "xiphoid": 3}
