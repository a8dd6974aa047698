"""Maximum bipartite matching. It asks whether two items fit only when it needs to, since that is the costly part."""

from collections import deque
from collections.abc import Callable


def maximum_matching(
    left: int, right: int, fits: Callable[[int, int], bool], spend: Callable[[int], None]
) -> dict[int, int]:
    """Pair as many of `range(left)` with distinct members of `range(right)` as can be. `spend` is told of the work."""
    pairs: dict[int, int] = {}
    owners: dict[int, int] = {}
    free = dict.fromkeys(range(right))
    known: list[dict[int, bool]] = [{} for _ in range(left)]

    def fitting(item: int, other: int) -> bool:
        if other in known[item]:
            spend(1)
        else:
            known[item][other] = fits(item, other)
        return known[item][other]

    for item in range(left):
        partner = next((other for other in free if fitting(item, other)), None)
        if partner is not None:
            pairs[item], owners[partner] = partner, item
            del free[partner]

    # An item that was left over may still get a partner if others move on. Search breadth first for such a chain.
    # What a failed search has reached leads to no free partner, so the next search needn't go there.
    unreached = dict.fromkeys(range(right))
    for start in [item for item in range(left) if item not in pairs]:
        if not free:
            break
        came_from: dict[int, int] = {}
        waiting = deque([start])
        end = None
        while waiting and end is None:
            item = waiting.popleft()
            # The item that was left over is known to fit no free partner.
            candidates = (other for other in unreached if item != start or other not in free)
            for other in [other for other in candidates if fitting(item, other)]:
                del unreached[other]
                came_from[other] = item
                if other in free:
                    end = other
                    break
                waiting.append(owners[other])
        if end is not None:
            del free[end]
            unreached.update(dict.fromkeys(came_from))
        while end is not None:
            item = came_from[end]
            released = pairs.get(item)
            pairs[item], owners[end] = end, item
            end = released
    return pairs
