"""The switches and cables without which a graph falls apart."""

from collections.abc import Mapping, Sequence


def cuts(links: Mapping[str, Sequence[tuple[str, str]]]) -> tuple[set[str], set[tuple[str, str]]]:
    """Given each switch's ports with their far switches. A cable comes as its end nearer the first. Tarjan's method."""
    order: dict[str, int] = {}
    lowest: dict[str, int] = {}  # the earliest switch that it, or any found through it, has another cable to
    switches, cables = set[str](), set[tuple[str, str]]()
    for root in (each for each in links if each not in order):
        order[root] = lowest[root] = len(order)
        path, branches = [(root, "", iter(links[root]))], 0
        while path:
            here, came_by, rest = path[-1]
            parent = path[-2][0] if len(path) > 1 else None
            if step := next(rest, None):
                port, far = step
                if far not in order:
                    order[far] = lowest[far] = len(order)
                    path.append((far, port, iter(links[far])))
                elif far != parent or sum(each == far for _, each in links[here]) > 1:
                    lowest[here] = min(lowest[here], order[far])
            elif path.pop() and parent is not None:
                lowest[parent] = min(lowest[parent], lowest[here])
                branches += parent == root
                switches |= {parent} if lowest[here] >= order[parent] and (parent != root or branches > 1) else set()
                cables |= {(parent, came_by)} if lowest[here] > order[parent] else set()
    return switches, cables
