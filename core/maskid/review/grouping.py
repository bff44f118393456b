"""Finds unknown people who keep coming back."""

import numpy as np

from maskid.gallery import Gallery
from maskid.parallel import map_ordered
from maskid.review.verdicts import descriptor_of
from maskid.store import sightings

RECENT = 1500
_SAME = 5.2  # deviations above what masked strangers score; mixing two people is worse than splitting one


def recurring_unknowns(gallery: Gallery) -> list[list[int]]:
    """Groups of two or more of the `RECENT` newest unknown sightings, largest first."""
    from sklearn.cluster import AgglomerativeClustering  # takes a second, which the queue should not wait for

    identifier = gallery.current()
    unknown = sightings.get(gallery.db, sightings.unknown(gallery.db, RECENT))
    if len(unknown) < 2:
        return []
    vectors = np.stack(
        [one.vectors[-1] for one in map_ordered(lambda s: descriptor_of(s, identifier.describer), unknown)]
    )
    spread = identifier.matcher.calibration.masked
    limit = max(1 - (spread.mean + _SAME * spread.sd), 0.15)
    clustering = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=limit
    )
    labels = clustering.fit_predict(np.maximum(1 - vectors @ vectors.T, 0))
    groups = [[unknown[place].id for place in np.flatnonzero(labels == label)] for label in np.unique(labels)]
    return sorted((group for group in groups if len(group) > 1), key=lambda group: (-len(group), min(group)))
