"""Whether values depend on a change of the input, even if they are also random.

One seed does not give two inputs the same random numbers: more edges draw more of them, and a
user's own generator ignores it. But noise has no direction, and a dependence has one.
"""

from collections.abc import Callable

import torch
from torch import Tensor

TOLERANCE = 1e-5  # of the values' size: rounding, when sums are taken in another order
LEARNT, DRAWS = 4, 24  # noise passes each later draw half the time, so all 20 once in a million


def both[Seen](observe: Callable[[bool, int], Seen], seed: int) -> tuple[Seen, Seen]:
    """`observe(changed, seed)` without the change, and with it. They take turns to go first, so
    that a drift from call to call has no direction either."""
    seen = {changed: observe(changed, seed) for changed in (seed % 2 == 1, seed % 2 == 0)}
    return seen[False], seen[True]


def difference(before: Tensor, after: Tensor) -> Tensor:
    """Of [rows, channels], and of their magnitudes, which a random sign does not hide."""
    before, after = (it.double().nan_to_num(0, 0, 0) for it in (before, after))
    change = torch.cat([after - before, after.abs() - before.abs()], dim=1)
    return change * (change.abs() > TOLERANCE * before.abs().max()) if change.numel() else change


def depends(draw: Callable[[int], tuple[Tensor, Tensor]], repeats: int = DRAWS) -> bool | None:
    """`draw(seed)` gives the values without the change and with it. None if noise parts them.

    They depend on it if each draw moves them the way that the earlier ones did, or if the first
    `repeats` draws move them exactly alike.
    """
    first = difference(*draw(0))
    if not first.any():
        return False
    direction, scale, alike = first.sign(), first.abs().amax(dim=0), True
    for seed in range(1, DRAWS):
        change = difference(*draw(seed))
        alike = alike and torch.equal(change, first)
        if alike and seed + 1 == repeats:
            break
        if seed >= LEARNT and (direction * change / scale)[:, scale > 0].sum() <= 0:
            return None
        direction, scale = direction + change.sign(), scale.maximum(change.abs().amax(dim=0))
    return True
