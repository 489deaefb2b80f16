"""A regular package, since pyfar installs one of this name that would hide a plain folder."""
