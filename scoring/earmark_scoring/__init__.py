"""What the shipped scorers share. They run without Earmark, so each links to these modules.

A release gets the files that the links point to.
"""
