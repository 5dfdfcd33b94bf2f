"""The run that would start now, and whether a stored run is that very one."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from gnncap._support.files import Arrays
from gnncap.tasks.kinds import AnyUniverse
from gnncap.training.behaviour import OTHER_BEHAVIOUR, Behaviour
from gnncap.training.identity import Identity
from gnncap.training.recipe import Recipe
from gnncap.user_code.packed import UserCode


@dataclass(frozen=True, eq=False)
class Candidate:
    recipe: Recipe
    universe: AnyUniverse = None  # only a user's code needs one
    code: UserCode | None = None
    source: str | None = None  # the digest of gnncap's own code, if it is known already
    verdicts: dict[str, list[str]] = field(default_factory=dict, init=False)

    @cached_property
    def identity(self) -> Identity:
        plain = Identity.of(self.recipe, self.source)
        if self.code is None:
            return plain
        return replace(plain, texts=self.code.texts, behaviour=self.behaviour(times=2))

    @property
    def can_be_recognised(self) -> bool:
        return not (self.identity.behaviour and self.identity.behaviour.doubt)

    def trained(self, weights: Arrays) -> Identity:
        """With what the code answers, given these weights."""
        if (first := self.identity.behaviour) is None:
            return self.identity
        seen = self.behaviour(weights, times=2)
        answers = seen.answers if seen.tolerance == first.tolerance else None
        return replace(self.identity, behaviour=replace(first, answers=answers))

    def behaviour(self, weights: Arrays | None = None, times: int = 1) -> Behaviour:
        from gnncap.training.engines.torch.observation import observe  # seconds to import

        assert self.code and self.universe
        return observe(self.recipe, self.universe, self.code.parcel, weights, times)

    def differences(self, stored: Identity, weights: Callable[[], Arrays | None]) -> list[str]:
        """What the stored run was made with, unlike this one. The cheap parts come first."""
        if repr(stored) not in self.verdicts:
            found = stored.differences(Identity.of(self.recipe, self.source))
            if self.code and not found:
                names = {*stored.texts, *self.code.texts}
                found = self.code.changed_texts(stored.texts, names)
                found = found or self.changed_behaviour(stored.behaviour or Behaviour(), weights)
            self.verdicts[repr(stored)] = found
        return self.verdicts[repr(stored)]

    def changed_behaviour(self, then: Behaviour, weights: Callable[[], Arrays | None]) -> list[str]:
        if then.doubt:
            return [f"code that cannot be recognised, since {then.doubt}"]
        trained = weights() if then.answers else None
        now = self.behaviour(trained)
        same = then.starts_like(now) and (trained is None or then.answers_like(now))
        return [] if same else [OTHER_BEHAVIOUR]
