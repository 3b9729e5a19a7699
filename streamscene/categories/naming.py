"""Names for categories, such as "water + dishes", from the effects that set them apart."""

from collections.abc import Collection, Mapping

from streamscene.categories.table import OTHER, Mix, weighted_table
from streamscene.config import Profile

_AND = " + "
_NUMBERED = " #"  # before the id that tells namesakes apart
_LEAST_SECOND_SHARE = 0.15  # what a second effect needs to get into a name
_LEAST_KEPT_SHARE = 0.08  # what an effect needs to stay in one: less, so that names do not flicker


class Namer:
    """Names each of a set of categories by comparison with the rest."""

    def __init__(self, centres: Mapping[int, Mix], profile: Profile) -> None:
        """`centres` holds each category's mean mix, by its id."""
        table = weighted_table(list(centres.values()), profile)
        self._shares: dict[int, dict[str, float]] = {
            id: dict(zip(table.effects, row, strict=True))
            for id, row in zip(centres, table.shares().tolist(), strict=True)
        }

    def name(self, id: int, taken: Collection[str]) -> str:
        """The category's one or two most telling effects, and its id too if that name is taken."""
        shares = self._shares[id]
        present = [effect for effect, share in shares.items() if share > 0]
        name, *rest = sorted(present, key=lambda effect: -self._tellingness(id, effect))
        if rest:
            second = rest[0]
            if shares[second] >= _LEAST_SECOND_SHARE and second != OTHER:
                name += _AND + second
        if name in taken:
            return f"{name}{_NUMBERED}{id}"
        return name

    def still_fits(self, id: int, name: str) -> bool:
        """Whether a name that was given earlier still says what is in the category."""
        unnumbered, _, _ = name.partition(_NUMBERED)
        return all(self._shares[id].get(effect, 0) >= _LEAST_KEPT_SHARE for effect in unnumbered.split(_AND))

    def _tellingness(self, id: int, effect: str) -> float:
        """An effect's share of a category, which counts for less the more the other categories have of it."""
        share = self._shares[id][effect]
        in_all = sum(shares[effect] for shares in self._shares.values())
        return share * (share / in_all) ** 0.5
