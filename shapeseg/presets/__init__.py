"""How a kind of anatomy is found, cut up and reported."""
