"""A user's model and transform as they are at one moment: a copy, and their source text."""

import logging
from dataclasses import dataclass
from typing import Self

from gnncap.spec import ModelSpec
from gnncap.user_code.given import Objects
from gnncap.user_code.lookup import require_data_files
from gnncap.user_code.parcel import Parcel
from gnncap.user_code.texts import texts_of


@dataclass(frozen=True, eq=False)
class UserCode:
    parcel: Parcel  # of its `Objects`
    texts: dict[str, str]  # digests, by file or function
    edited: list[str]  # files that are no longer what this process imported

    @classmethod
    def of(cls, model: ModelSpec, objects: Objects = Objects()) -> Self | None:
        if not model.user_code:
            return None
        parcel = Parcel(objects.found(model))
        return cls(parcel, *texts_of(model, parcel.definitions))

    @classmethod
    def to_train(cls, model: ModelSpec, objects: Objects = Objects()) -> Self | None:
        require_data_files(model.model_files)
        code = cls.of(model, objects)
        for name in code.edited if code else []:
            message = "%s was edited after it was imported; until you reload it, the old code runs"
            logging.getLogger("gnncap").warning(message, name)
        return code

    def changed_texts(self, stored: dict[str, str], names: set[str]) -> list[str]:
        changed = (it for it in names if it in self.edited or stored.get(it) != self.texts.get(it))
        return [f"another version of {name}" for name in sorted(changed)]
