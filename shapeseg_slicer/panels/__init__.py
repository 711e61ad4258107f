"""The behaviour behind the modules' `.ui` files. Each class names the widgets that it drives."""
