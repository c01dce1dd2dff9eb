"""Other libraries, each through one thin file over `Tagger`."""
