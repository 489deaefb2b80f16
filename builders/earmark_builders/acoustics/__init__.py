"""Room impulse responses of shoebox rooms, by the image-source method."""
