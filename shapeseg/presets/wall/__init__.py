"""The ``abdominal-wall`` preset: the wall and its cavity on CT, and body composition."""
