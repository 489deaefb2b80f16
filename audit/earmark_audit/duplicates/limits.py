"""What counts as the same sound. A contract can change each limit."""

from pydantic import Field

from earmark_schemas.base import Model


class DuplicateLimits(Model):
    """Two clips match if they correlate, for long enough or over most of one of them."""

    min_correlation: float = Field(0.75, ge=0.5, lt=1)
    """Of the aligned, whitened signals."""
    min_click_correlation: float = Field(0.96, ge=0.5, lt=1)
    """For a single click or knock: two strikes of one object sound nearly the same."""
    min_shared_s: float = Field(0.6, gt=0)
    """Below a second, because a second of sound may begin or end in a pause."""
    min_share: float = Field(0.7, gt=0, le=1)
    """A shorter match counts if it holds this share of one clip's sound."""
    whole_share: float = Field(0.97, gt=0, le=1)
    """Labels and transcripts are compared only between clips that share this much of each."""
    max_overlap_s: float = Field(0.05, ge=0)
    """Two spans of one recording may overlap by this much: stated times are rounded."""
