"""The fabric as a picture: in the terminal, for Graphviz, and as a web page."""
