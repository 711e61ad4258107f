"""Ready material: phantoms and the demonstration built on them."""
