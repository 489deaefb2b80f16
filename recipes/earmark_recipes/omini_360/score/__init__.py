"""The scorer and the message builder of Omini-360. They run without Earmark."""
