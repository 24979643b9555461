"""A polygon that may reach to infinity. Importing this module loads matplotlib."""

import numpy as np
from matplotlib.patches import Polygon
from matplotlib.path import Path

_VIEWS = 100  # how far past the view an edge is drawn


class Steps(Polygon):
    """Its edges are parallel to the axes, so moving far corners closer changes nothing in view.

    That is done at each drawing, since the limits of the axes may have changed.
    """

    def get_path(self) -> Path:
        path = super().get_path()
        if self.axes is None:
            return path
        least, most = np.sort(self.axes.viewLim.get_points(), axis=0)
        room = _VIEWS * (most - least)
        return Path(np.clip(path.vertices, least - room, most + room), path.codes)
