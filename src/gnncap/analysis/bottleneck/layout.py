"""Where to draw the nodes of a graph, so that its shape and its cut both show."""

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path

from gnncap.theory.flows import Arcs, Mask, matrix

PIVOTS = 50
RELAXED_NODES = 500
RELAXING_STEPS = 200


def layout(arcs: Arcs, side: Mask) -> np.ndarray:
    """Each node as a complex number, with the side on the left."""
    graph = tied_together(arcs, side)
    points = by_distances(graph)
    if len(side) <= RELAXED_NODES:
        points = relaxed(points, shortest_path(graph, directed=False))
    points = points[:, 0] + 1j * points[:, 1]
    return points / heading(points, side)


def heading(points: np.ndarray, side: Mask) -> complex:
    """The direction from the side to the rest."""
    return np.exp(1j * np.angle(points[~side].mean() - points[side].mean()))


def parted(points: np.ndarray, side: Mask) -> np.ndarray:
    """[nodes, 2], within 1 of the origin, with the sides pulled apart to show the cut's edges."""
    direction = heading(points, side)
    along = (points / direction).real
    overlap = np.quantile(along[side], 0.95) - np.quantile(along[~side], 0.05)
    points = points - side * direction * (np.clip(overlap, 0, None) + 0.08 * np.ptp(along))
    plane = np.stack([points.real, points.imag], axis=1)
    plane -= (plane.max(axis=0) + plane.min(axis=0)) / 2
    return plane / np.abs(plane).max()


def tied_together(arcs: Arcs, side: Mask) -> object:
    """With an unseen edge from each component to the first of its side, and one between these."""
    _, component = connected_components(matrix(arcs, len(side)), directed=False)
    firsts = np.unique(component, return_index=True)[1]
    anchors = np.where(side[firsts], side.argmax(), side.argmin())
    ties = np.array([[*firsts, side.argmax()], [*anchors, side.argmin()]])
    ties = ties[:, component[ties[0]] != component[ties[1]]]
    lengths = np.repeat([1.0, 2.0], [arcs.shape[1], ties.shape[1]])
    return matrix(np.hstack([arcs, ties]), len(side), lengths)


def by_distances(graph: object) -> np.ndarray:
    """Pivot MDS (Brandes and Pich, 2006): the main axes of the distances to a few far nodes."""
    rows = [shortest_path(graph, directed=False, indices=0)]
    while len(rows) < min(PIVOTS, len(rows[0])):
        rows.append(shortest_path(graph, directed=False, indices=np.min(rows, axis=0).argmax()))
    squares = np.array(rows).T ** 2
    squares -= squares.mean(axis=0)
    axes, lengths, _ = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)
    points = axes[:, :2] * np.sqrt(lengths[:2])
    points *= np.max(rows) / np.ptp(points)
    return points + np.random.default_rng(0).normal(0, 0.1, points.shape)  # parts twin nodes


def relaxed(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Stress majorisation: moves the nodes until they are about as far apart as in the graph."""
    apart = distances > 0
    weights = np.divide(1, distances**2, where=apart, out=np.zeros_like(distances))
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True, rcond=1e-10)
    for _ in range(RELAXING_STEPS):
        drawn = np.hypot(*(axis - axis[:, None] for axis in points.T))
        pushes = weights * distances / np.maximum(drawn, 1e-9)
        points = inverse @ (pushes.sum(axis=1)[:, None] * points - pushes @ points)
    return points
